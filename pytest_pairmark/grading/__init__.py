"""Checks: finding them, running them, and what their results say about a patch."""
