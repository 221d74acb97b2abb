"""The command line and the reports, and no science."""
