"""Item response theory on NumPy and SciPy alone: no I/O and no database."""
