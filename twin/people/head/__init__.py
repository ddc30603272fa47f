"""A head's shape, from the baked asset or from a user's mesh."""
