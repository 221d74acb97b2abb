"""A search on few lives, for learners whose lives are costly and may fail."""
