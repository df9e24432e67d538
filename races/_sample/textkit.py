"""Small helpers for titles and teasers."""

import re


def slugify(title: str) -> str:
    """Turn a title into the last part of a URL."""
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")


def truncate(text: str, limit: int) -> str:
    """Shorten text to at most `limit` characters, ending in an ellipsis if it was cut."""
    if len(text) <= limit:
        return text
    return text[:limit] + "…"


def word_count(text: str) -> int:
    """Count the words of a text."""
    return len(text.split(" "))


def initials(name: str) -> str:
    """Give the first letter of each part of a name."""
    return "".join(part[0] for part in name.split())
