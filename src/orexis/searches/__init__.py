"""Proposes rewards, spends lifetimes on them and confirms the winner."""
