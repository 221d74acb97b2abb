"""Plasticity and empowerment: from known rules, from logs, and as potentials."""
