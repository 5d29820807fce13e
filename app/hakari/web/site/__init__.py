"""The home page, static files, health checks and metrics."""
