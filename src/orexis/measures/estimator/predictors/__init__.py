"""The families of predictors, their features, and their average."""
