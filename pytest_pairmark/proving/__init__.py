"""Whether a task is sound, fair and strong."""
