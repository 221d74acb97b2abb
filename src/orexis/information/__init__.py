"""Plasticity and empowerment."""
