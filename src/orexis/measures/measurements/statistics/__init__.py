"""Tests, regressions and reliability, with the subject as the unit."""
