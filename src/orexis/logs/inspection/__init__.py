"""`inspect`: what a table holds, and the roles that its columns may have."""
