"""The errors that a user sees without a traceback, and how a message names an option."""

import errno
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

_command_flags: Mapping[str, str] | None = None


class PairmarkError(Exception):
    """Something that the user can fix. The message names the cause and the fix."""


class FieldError(PairmarkError, TypeError):
    """Code gave a record a field that it does not have."""


class OptionError(PairmarkError):
    """An option has a wrong value, or does not go with another."""


def use_flags(command_flags: Mapping[str, str] | None) -> None:
    """Set how this process spells options: by a command's flags for them, or with None as pytest does.

    A front calls this as it starts, and so does each of its workers. A message is thus right from the moment
    it is made, wherever it is stored or shown later.
    """
    global _command_flags  # a process serves one front
    _command_flags = command_flags


def flag(option: str) -> str:
    """What the user types to set a field of `RunOptions`."""
    return (_command_flags or {}).get(option, f"--pairmark-{option.replace('_', '-')}")


def offered_flags(*options: str) -> list[str]:
    """The flags of those options that the front accepts. A remedy names no others."""
    return [flag(option) for option in options if _command_flags is None or option in _command_flags]


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The fix for an unknown word: the nearest choice, or else all of them."""
    known = list(choices)
    if nearest := get_close_matches(word.lower(), known, n=1):
        return f"did you mean `{nearest[0]}`?"
    return "use one of " + ", ".join(f"`{choice}`" for choice in known)
