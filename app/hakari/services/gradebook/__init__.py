"""A class over a term: its results test by test, each student's standing, and its sheet."""
