"""One file an experiment. Each uses only the public names, so it can be copied out and changed."""
