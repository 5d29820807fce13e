"""The home page, health checks and metrics."""
