"""Running a task's checks in a fresh tree."""
