"""The rules: plain functions that are handed a session and never commit."""
