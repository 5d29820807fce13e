"""Who changed a key, a result or a parameter set."""
