"""The expressions that choose rows."""
