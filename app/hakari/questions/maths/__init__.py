"""Maths as people type it: read by one grammar, worked out within bounds, and never executed.

Its modules load lark, mpmath and numpy, so other packages import them where they are first needed.
"""
