"""Which contestant to use. Start at decide.py."""
