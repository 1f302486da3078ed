"""Growing trees: the exact search for splits."""
