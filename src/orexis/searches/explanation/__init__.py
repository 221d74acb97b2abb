"""Why a search's winner wins, and where it doesn't."""
