"""Gymnasium environments: their reward terms, their tables where they have them, and the wrapper that pays a reward."""
