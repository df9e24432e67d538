"""One run of races: who may start, what is reused, when it stops, and what is stored."""
