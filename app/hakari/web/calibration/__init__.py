"""Importing answers, and recalibrating a bank."""
