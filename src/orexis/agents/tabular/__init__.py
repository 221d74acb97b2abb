"""Tabular learners, as small functions over array state."""
