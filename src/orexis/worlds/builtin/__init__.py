"""The worlds that come with Orexis."""
