"""The estimators of the literature, for comparison with it: plug-in counting and context-tree weighting."""
