"""Results, as teachers see them."""
