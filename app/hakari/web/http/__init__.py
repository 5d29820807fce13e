"""What all routes share: errors, guards, forms and rendering."""
