"""Analysing a response file, apart from any bank."""
