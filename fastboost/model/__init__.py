"""Fitted models as immutable values. They read arrays, and know nothing of how they were fitted."""
