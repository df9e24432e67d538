"""Mocha."""

import re

from .javascript import JavaScriptRunner, title_pattern
from .protocol import Selection
from .shell import quoted, without_paths

_TAKES_A_PATH = r"-[rRpgfOn]|--(require|config|file|import|loader|reporter\S*|ignore|exclude|grep|extension)"


class Mocha(JavaScriptRunner):
    name = "mocha"
    key = "mocha"
    command = re.compile(r"(?<!\S)(\S*/)?(_|ts-)?mocha(\.js)?(?!\S)")
    configuration = ".mocharc* mocha.opts"

    def select(self, words: list[str], selection: Selection) -> str:
        if not selection.files:
            return " ".join(words)
        arguments = without_paths(words[1:], _TAKES_A_PATH)
        has_filter = any(re.match(r"-[gf]$|--f?grep", word) for word in arguments)
        if selection.all_names and not has_filter:
            arguments += quoted("--grep", title_pattern(selection.all_names))
        return " ".join([words[0], *quoted(*selection.files), *arguments])
