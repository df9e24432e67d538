"""Tasks from a repo's history, and the free trials that show whether a task is sound."""
