"""New parameters for a bank in use, and whether they can be trusted."""
