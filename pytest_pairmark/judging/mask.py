"""Keeping a patch's maker off the ballot without spoiling code that the task needs."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from ..model import Attempt

MASK = "[masked]"
_CREDIT = (
    r"(?:generated|written|authored|created|made|built|produced|assisted|implemented|fixed|added|edited|patched|"
    r"modified|refactored|reviewed|signed)(?:[ -]\w+)??[ -](?:with|by|using|via)|author|generator|"
    r"i am|i'm|signed|^\W*(?:by|--|—)"
)
_TREES = re.compile(r"(?:/[^\s/'\"]+)*/pairmark-\w{8}(?:/[a-z]+)?")
_FILLER = r"(?:(?:the|an?|ai|agent|model|google|github)\W{1,3}){0,3}"  # as in "by the AI agent Claude"


class Masker:
    """Hides signatures, vendors' names and the paths of trees."""

    def __init__(
        self, attempts: Iterable[Attempt], signatures: Mapping[str, str], is_needed: Callable[[str], bool]
    ) -> None:
        """`signatures` has the patterns to mask, each by the words that show a task to need it.

        `is_needed` says whether the brief or the base uses such a word.
        """
        names = _names_of(attempts)
        makers = "|".join([*signatures.values(), *map(re.escape, names)])
        # "Generated with Claude Code", to the end of its line or string.
        self._credit = re.compile(
            rf"(?im)(?:{_CREDIT})\W{{1,6}}{_FILLER}(?:{makers})(?![\w(]|\.\w)[^\n\"'`]*"
        )
        # "Codex was here", or a comment that starts with "Codex:".
        self._note = re.compile(
            rf"(?i)(?:{makers})(?: code)?[ -](?:generated|wrote|was here|made this|fixed this)"
            rf"|(?:(?<=# )|(?<=// ))(?:{makers})(?: code)?(?=:)"
        )
        self._telling = dict(signatures)
        for name in names:
            # A name such as `good` is a common word too. One with a digit or a dash names only its agent.
            if len(name) > 4 and re.search(r"[\d-]", name):
                self._telling[name.lower()] = re.escape(name)
        self._is_needed = cache(is_needed)

    def text(self, text: str) -> str:
        """The text without what would tell who wrote it."""
        text = _TREES.sub("<tree>", text)
        text = self._credit.sub(MASK, text)
        text = self._note.sub(MASK, text)
        text = text.replace("🤖", "")
        for words, telling in self._telling.items():
            pattern = rf"(?i)(?<![a-z])(?:{telling})(?: code)?(?![a-z])"
            if re.search(pattern, text) and not self._is_needed(words):
                text = re.sub(pattern, MASK, text)
        return text

    def diff(self, diff: str) -> str:
        """Mask what the patch adds and the names of its files. The base's own lines stay as they are."""

        def masked(line: re.Match[str]) -> str:
            return line["start"] + self.text(line["rest"])

        return re.sub(r"(?m)^(?P<start>\+|diff --git |rename to )(?P<rest>.*)", masked, diff)


def _names_of(attempts: Iterable[Attempt]) -> list[str]:
    """Their agents, CLIs and models. The longest come first, so that no part of a name is left over."""
    names: set[str] = set()
    for attempt in attempts:
        names.update(filter(None, (attempt.agent, attempt.cli, attempt.model)))
    return sorted(names, key=len, reverse=True)
