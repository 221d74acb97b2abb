"""Worlds of several players, who move at once."""
