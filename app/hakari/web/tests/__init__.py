"""Making and running tests."""
