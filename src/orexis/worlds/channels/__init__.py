"""The capacity of a channel, and of the channel from actions to observations in a world."""
