"""`check`: what a task is like, and what may be wrong with it, before any lifetime is spent."""
