"""Jest."""

import re

from .javascript import JavaScriptRunner, title_pattern
from .protocol import Selection
from .shell import quoted, without_paths

_TAKES_A_PATH = r"-c|--(config|rootDir|roots|projects|env|reporters|setupFiles\w*|testRegex|testMatch)"


class Jest(JavaScriptRunner):
    name = "jest"
    key = "jest"
    command = re.compile(r"(?<!\S)(\S*/)?(jest(\.js)?|(react-scripts|craco) test)(?!\S)")
    configuration = "jest.config.* jest.setup.* setupTests.*"

    def select(self, words: list[str], selection: Selection) -> str:
        start = 1 if "jest" in words[0] else 2
        arguments = [word for word in words[start:] if not re.match(r"--(collectC|c)overage(=|$)", word)]
        if selection.files:
            arguments = without_paths(arguments, _TAKES_A_PATH)
        # A part of the suite cannot meet a coverage threshold.
        arguments.append("--coverage=false")
        if selection.all_names:
            arguments += quoted("-t", title_pattern(selection.all_names))
        if selection.files:
            arguments += quoted("--runTestsByPath", *selection.files)
        return " ".join(words[:start] + arguments)
