"""A bank's items: saving them, reading them, and what each came with."""
