"""Item parameters from answers. Start at calibration.py."""
