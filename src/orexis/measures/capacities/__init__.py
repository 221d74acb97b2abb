"""Potential empowerment: what the best possible agent could do from each state."""
