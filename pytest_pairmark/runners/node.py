"""Node's own runner, `node --test`."""

import re

from .javascript import JavaScriptRunner
from .protocol import Selection
from .shell import quoted, without_paths

_TAKES_A_PATH = r"-r|--(require|import|(experimental-)?loader|env-file|test-reporter(-destination)?)"


class NodeTest(JavaScriptRunner):
    name = "node --test"
    key = "node"
    command = re.compile(r"(?<!\S)(\S*/)?(node|tsx)(?= (.* )?--test(?!\S))")
    configuration = "node.config.json"

    def select(self, words: list[str], selection: Selection) -> str:
        """Whole files only: Node 20 cannot pick a test by the titles of its suites."""
        if not selection.files:
            return " ".join(words)
        arguments = [word for word in words[1:] if not re.match(r"--test$|--\S*test-coverage", word)]
        options = without_paths(arguments, _TAKES_A_PATH)
        return " ".join([words[0], *options, "--test", *quoted(*selection.files)])
