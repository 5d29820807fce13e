"""A student's home, and practice by topic."""
