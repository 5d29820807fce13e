"""hakari: adaptive online testing with a question bank that calibrates itself."""
