"""The command line: argument parsing and printing, and no science."""
