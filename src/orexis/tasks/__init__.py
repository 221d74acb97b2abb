"""Whole problems: a family of worlds, a learner and a space of rewards."""
