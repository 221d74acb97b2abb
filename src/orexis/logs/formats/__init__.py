"""A reader for each format of file, and for tables in memory."""
