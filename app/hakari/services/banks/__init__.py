"""Banks, their sharing and their parameter sets."""
