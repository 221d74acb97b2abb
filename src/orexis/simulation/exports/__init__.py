"""Worlds and rewards, handed to Gymnasium for ordinary training."""
