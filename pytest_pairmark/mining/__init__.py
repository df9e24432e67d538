"""Tasks from a repo's history: which commits are candidates, and the files that are written for them."""
