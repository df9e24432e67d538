"""The errors that a user sees without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class PairmarkError(Exception):
    """Something that the user can mend. The message names the cause and the mend."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The mend for an unknown word: the nearest choice, or else all of them."""
    known = list(choices)
    if nearest := get_close_matches(word.lower(), known, n=1):
        return f"did you mean `{nearest[0]}`?"
    return "use one of " + ", ".join(f"`{choice}`" for choice in known)
