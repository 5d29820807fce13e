"""Correcting a key."""
