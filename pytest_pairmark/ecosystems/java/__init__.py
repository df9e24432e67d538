"""Java. Only its source is read."""
