"""Feed the file readers damaged files, and report each crash or hang."""
