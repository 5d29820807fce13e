"""Recalibrating a bank from the answers that it has gathered."""
