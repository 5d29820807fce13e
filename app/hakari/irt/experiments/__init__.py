"""The paper's experiments: recovering known values, and predicting hidden answers."""
