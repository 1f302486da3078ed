"""Finished trees, and sending rows through them."""
