"""Designers that change a reward during a life, along the gradient of fitness."""
