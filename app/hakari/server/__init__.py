"""The processes of `hakari serve`: the supervisor and the worker."""
