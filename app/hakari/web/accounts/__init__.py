"""Signing in, and managing users and their tokens."""
