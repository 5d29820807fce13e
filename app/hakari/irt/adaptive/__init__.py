"""Taking a test: the running ability, the next item, and when to stop."""
