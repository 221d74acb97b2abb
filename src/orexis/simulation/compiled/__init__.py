"""Lives out lifetimes, compiled and on every core."""
