"""Vitest."""

import re

from .javascript import JavaScriptRunner, title_pattern
from .protocol import Selection
from .shell import quoted, without_paths

_TAKES_A_PATH = r"-[cr]|--(config|root|dir|reporter|outputFile\S*|exclude|project|workspace)"


class Vitest(JavaScriptRunner):
    name = "vitest"
    key = "vitest"
    command = re.compile(r"(?<!\S)(\S*/)?vitest(\.mjs)?(?!\S)")
    configuration = "vitest.config.* vitest.*.config.* vitest.setup.* vitest.workspace.* vite.config.*"

    def select(self, words: list[str], selection: Selection) -> str:
        arguments = [word for word in words[1:] if not re.match(r"(--)?run$|--coverage(\.enabled)?\b", word)]
        if selection.files:
            arguments = without_paths(arguments, _TAKES_A_PATH)
        # A part of the suite cannot meet a coverage threshold.
        arguments.append("--coverage.enabled=false")
        if selection.all_names:
            arguments += quoted("-t", title_pattern(selection.all_names))
        return " ".join([words[0], "run", *quoted(*selection.files), *arguments])
