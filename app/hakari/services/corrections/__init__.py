"""Changing results by hand: correcting a key, and voiding or reopening an attempt."""
