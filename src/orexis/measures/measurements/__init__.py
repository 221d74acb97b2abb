"""`measure` and `transfer_entropy`: rates from logs, with their controls and comparisons."""
