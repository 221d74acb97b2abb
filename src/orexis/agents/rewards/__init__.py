"""Reward features, and spaces of rewards over them."""
