"""Keeping a patch's maker off the ballot without spoiling code that the task needs."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from ..model import Attempt

MASK = "[masked]"
# What to mask, by the words that show a task to need it: one that speaks of Claude may `import anthropic`.
_VENDORS = {
    "claude|anthropic|opus|sonnet|haiku": r"claude|anthropic|(?:opus|sonnet|haiku)[ -]\d[\w.-]*",
    "codex|openai|chatgpt|gpt|gpt[0-9]": r"openai|chatgpt|gpt-?\d[\w.-]*",
    "codex": "codex",
    "gemini": "gemini",
    "opencode": "opencode",
}
_CREDIT = (
    r"(?:generated|written|authored|created|made|built|produced|assisted|implemented|fixed|added|edited|patched|"
    r"modified|refactored|reviewed|signed)(?:[ -]\w+)??[ -](?:with|by|using|via)|author|generator|"
    r"i am|i'm|signed|^\W*(?:by|--|—)"
)
_TREES = re.compile(r"(?:/[^\s/'\"]+)*/pairmark-\w{8}(?:/[a-z]+)?")


class Masker:
    def __init__(self, attempts: Iterable[Attempt], is_needed: Callable[[str], bool]) -> None:
        """`is_needed` says whether the brief or the base uses a word of a vendor's pattern."""
        names = sorted(
            {name for a in attempts for name in (a.agent, a.cli, a.model) if name}, key=len, reverse=True
        )
        makers = "|".join([*_VENDORS.values(), *map(re.escape, names)])
        filler = r"(?:(?:the|an?|ai|agent|model|google|github)\W{1,3}){0,3}"
        self._credit = re.compile(rf"(?im)(?:{_CREDIT})\W{{1,6}}{filler}(?:{makers})(?![\w(]|\.\w)[^\n\"'`]*")
        self._note = re.compile(
            rf"(?i)(?:{makers})(?: code)?[ -](?:generated|wrote|was here|made this|fixed this)"
            rf"|(?:(?<=# )|(?<=// ))(?:{makers})(?: code)?(?=:)"
        )
        # A name such as `good` is a common word too. One with a digit or a dash names only its agent.
        distinct = (name for name in names if re.search(r"[\d-]", name) and len(name) > 4)
        self._telling = _VENDORS | {name.lower(): re.escape(name) for name in distinct}
        self._is_needed = cache(is_needed)

    def text(self, text: str) -> str:
        text = self._note.sub(MASK, self._credit.sub(MASK, _TREES.sub("<tree>", text))).replace("🤖", "")
        for words, telling in self._telling.items():
            pattern = rf"(?i)(?<![a-z])(?:{telling})(?: code)?(?![a-z])"
            if re.search(pattern, text) and not self._is_needed(words):
                text = re.sub(pattern, MASK, text)
        return text

    def diff(self, diff: str) -> str:
        """Mask what the patch adds and the names of its files. The base's own lines stay as they are."""
        return re.sub(
            r"(?m)^(\+|diff --git |rename to )(.*)", lambda line: line[1] + self.text(line[2]), diff
        )
