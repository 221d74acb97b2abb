"""Who lives in a world, and what it is rewarded for."""
