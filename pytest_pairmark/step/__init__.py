"""One step in a tree: its hooks, its seal, and the record of what it does."""
