"""Question kinds, their marking and their safe rendering."""
