"""Learners that step a Gymnasium environment, outside the compiled engine."""
