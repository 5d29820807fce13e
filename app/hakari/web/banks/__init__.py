"""Banks and their sharing."""
