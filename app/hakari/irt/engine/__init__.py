"""The inside of calibration.calibrate and standard_errors. Nothing else should need it."""
