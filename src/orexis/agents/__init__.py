"""Learners, as small functions over array state."""
