"""Decision values and votes on a grid, from its structure."""
