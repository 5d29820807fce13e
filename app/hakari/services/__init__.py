"""The rules, as plain functions. Only those that are handed the Database commit."""
