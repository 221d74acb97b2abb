"""What every other package shares: errors, estimates, results, randomness, threads and compilation."""

VERSION = "0.1.0"
