"""The errors that a user sees without a traceback."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches


class PairmarkError(Exception):
    """Something that the user can fix. The message names the cause and the fix."""


class FieldError(PairmarkError, TypeError):
    """Code gave a record a field that it does not have."""


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The fix for an unknown word: the nearest choice, or else all of them."""
    known = list(choices)
    if nearest := get_close_matches(word.lower(), known, n=1):
        return f"did you mean `{nearest[0]}`?"
    return "use one of " + ", ".join(f"`{choice}`" for choice in known)
