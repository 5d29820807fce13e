"""Analysing a response file."""
