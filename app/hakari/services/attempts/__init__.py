"""Taking a test. This is the hot path: Core statements in, plain values out."""
