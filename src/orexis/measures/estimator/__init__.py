"""The estimator for logs: families of predictors, and the rates that they give."""
