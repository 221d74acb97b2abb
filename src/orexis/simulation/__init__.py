"""Lives out lifetimes: `evaluate`, `record`, `play` and `check`."""
