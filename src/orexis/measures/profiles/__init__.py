"""Plasticity and empowerment of an agent whose rules are known: exactly, or by particles."""
