"""Ways to spend a budget of lifetimes on finding the best reward."""
