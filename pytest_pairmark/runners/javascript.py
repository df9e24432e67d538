"""What the JavaScript runners share."""

import re
from pathlib import Path

from .reports import Report, read_json_lines

SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_TITLE_SEPARATOR = " > "


class JavaScriptRunner:
    name: str
    suffixes: tuple[str, ...] = SUFFIXES
    test_names = "*.test.* *.spec.* *.test-d.ts test.js test.mjs test.cjs test.ts test-*.js"
    loads_all_or_none = True  # under Mocha
    programs: tuple[str, ...] = ("node",)
    usual_command: str | None = None

    def read(self, report: Path, top: Path) -> Report:
        return read_json_lines(report, top, self.name)


def title_pattern(names: list[str]) -> str:
    """A JavaScript regular expression for these tests, whether titles are joined by ` ` or by ` > `."""
    patterns = []
    for name in names:
        titles = re.sub(r"\[\d+\]$", "", name).split(_TITLE_SEPARATOR)
        escaped = [re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", title) for title in titles]
        patterns.append(" (?:> )?".join(escaped))
    return f"(?:{'|'.join(patterns)})$"
