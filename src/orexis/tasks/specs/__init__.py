"""Worlds and reward features written as data, in TOML. Nothing in a spec is run as code."""
