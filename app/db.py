"""The engine and its transactions."""
