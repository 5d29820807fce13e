"""One module a file format: bytes in, plain objects out, and back."""
