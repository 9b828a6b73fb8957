"""A baseline: its model, its file, and the older formats of that."""
