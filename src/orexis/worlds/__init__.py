"""Worlds as data, and the builders that make them."""
