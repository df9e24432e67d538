"""What the JavaScript runners share."""

import re

SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
TITLE_SEPARATOR = " > "


def title_pattern(names: list[str]) -> str:
    """A JavaScript regular expression for these tests, whether titles are joined by ` ` or by ` > `."""
    patterns = []
    for name in names:
        titles = re.sub(r"\[\d+\]$", "", name).split(TITLE_SEPARATOR)
        escaped = [re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", title) for title in titles]
        patterns.append(" (?:> )?".join(escaped))
    return f"(?:{'|'.join(patterns)})$"
