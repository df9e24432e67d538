"""The Markdown summary, CSV and the terminal's table."""
