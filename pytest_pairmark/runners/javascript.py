"""What the JavaScript runners share."""

import json
import re
from pathlib import Path

from .protocol import TestRunner

SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_TITLE_SEPARATOR = " > "


class JavaScriptRunner(TestRunner):
    suffixes = SUFFIXES
    test_names = "*.test.* *.spec.* *.test-d.ts test.js test.mjs test.cjs test.ts test-*.js"
    loads_all_or_none = True  # under Mocha
    programs = ("node",)

    def variables(self, reporters: Path) -> dict[str, tuple[str, str]]:
        preload = json.dumps(str(reporters / "preload.cjs"), ensure_ascii=False)
        return {"NODE_OPTIONS": (f"--require {preload}", " ")}


def title_pattern(names: list[str]) -> str:
    """A JavaScript regular expression for these tests, whether titles are joined by ` ` or by ` > `."""
    patterns = []
    for name in names:
        titles = re.sub(r"\[\d+\]$", "", name).split(_TITLE_SEPARATOR)
        escaped = [re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", title) for title in titles]
        patterns.append(" (?:> )?".join(escaped))
    return f"(?:{'|'.join(patterns)})$"
