"""The kinds of value in a task file, each in the spellings that people use."""

import json
import os
import re
import shlex
import stat
import unicodedata
from contextlib import suppress
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from ..text import one_line, plain

AS_OF = " as of "  # in `dependencies`, between whose they are and the day
MAX_REPEAT = 1000
MAX_PROMPT_BYTES = 512 * 1024
_DAY = 24 * 3600
_UNITS = {"ms": 0.001, "s|secs?|seconds?": 1, "m|mins?|minutes?": 60, "h|hrs?|hours?": 3600, "d|days?": _DAY}
_NAME = r"\w[\w.+@-]{0,59}"
_MODEL = r"\w[\w.+@:/\[\]-]{0,99}"
_HOST = r"(?:(?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:]+\])(?::(?P<port>\d{1,5}))?"
_SWITCH_WORDS = ("all", "false", "no", "none", "off", "on", "true", "yes")
_AMOUNT = r"(\d{1,9}(?:\.\d+)?|\.\d+)\s*([a-z]*)\s*"


def listed(value: Any) -> Any:
    """One value where a list is allowed."""
    return value if isinstance(value, list) else [value]


def comma_listed(value: Any) -> Any:
    """A list, which may also be written as `a, b`."""
    if not isinstance(value, str):
        return listed(value)
    words = [word.strip() for word in value.split(",")]
    return [word for word in words if word]


def _words(value: Any) -> Any:
    """A list of arguments, which may also be written as on a command line."""
    return shlex.split(value) if isinstance(value, str) else value


def lowered(value: Any) -> Any:
    """A keyword as the schema spells it: `When needed` is `when-needed`."""
    if not isinstance(value, str):
        return value
    return re.sub(r"[ _]", "-", value.strip().lower())


def seal_mode(value: Any) -> Any:
    """`yes` and `off` are read as they are for any other switch."""
    word = lowered(value)
    if word in ("yes", "on", "1"):
        return "true"
    if word in ("no", "off", "0"):
        return "false"
    return word


def _dollars(value: Any) -> float:
    found = re.fullmatch(r"\$?\s*(\d*\.?\d+)", str(value).strip()[:50])
    if not found:
        raise ValueError(f"`{one_line(str(value), 40)}` is not an amount in US dollars: write it as 1.25")
    return float(found[1])


def _host(text: str) -> str:
    """A host, or a host and a port. An address copied from a browser names its host."""
    host = re.sub(r"^[a-z]+://|/$", "", text.strip().lower())
    if host in _SWITCH_WORDS:
        raise ValueError(
            f"`{host}` is not a host: write any for all hosts, or [] for no more than the provider"
        )
    found = re.fullmatch(_HOST, host, re.ASCII)
    if not found or int(found["port"] or 0) > 65535:
        raise ValueError(
            f"`{one_line(text, 70)}` is not a host: write example.org, 127.0.0.1:8000 or any, "
            "in ASCII and with no path"
        )
    return host


def in_seconds(value: Any) -> float:
    """A duration such as `1h30m`, in seconds. A bare number is seconds."""
    unclear = ValueError(
        f"`{one_line(str(value), 40)}` is not a clear duration: write it as 90s, 20m or 1h30m"
    )
    text = str(value).strip().lower()
    if not text or len(text) >= 50 or re.sub(_AMOUNT, "", text):
        raise unclear
    parts = re.findall(_AMOUNT, text)
    seconds = 0.0
    for amount, unit in parts:
        is_bare_number = len(parts) == 1 and not unit
        size = 1 if is_bare_number else _seconds_in(unit)
        if size is None:
            raise unclear
        seconds += float(amount) * size
    return seconds


def _seconds(value: Any) -> float:
    seconds = in_seconds(value)
    if not 0 < seconds <= _DAY:
        raise ValueError("a time limit must be above 0 and at most 24h")
    return seconds


def _seconds_in(unit: str) -> float | None:
    for spellings, size in _UNITS.items():
        if re.fullmatch(spellings, unit):
            return size
    return None


def _share(value: Any) -> float:
    """A number from 0 to 1, which may be written as a percentage."""
    found = re.fullmatch(r"(\d*\.?\d+)\s*(%?)", str(value).strip()[:50])
    if found:
        share = float(found[1]) / 100 if found[2] else float(found[1])
        if share <= 1:
            return share
    raise ValueError(f"`{one_line(str(value), 40)}` is not a share: write it as 0.8 or 80%")


def _dated(text: str) -> str:
    whose, _, day = text.partition(AS_OF)
    with suppress(ValueError):
        if re.fullmatch("base|solution|[0-9a-f]{7,64}", whose):
            return f"{whose}{AS_OF}{date.fromisoformat(day)}"
    raise ValueError(f"`{one_line(text, 40)}` names no dependencies: write it as `base as of 2024-01-31`")


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty: give it a value")
    if "\0" in text:
        raise ValueError("it holds a NUL character: take that out")
    return text


def _name(text: str) -> str:
    """A name that is safe in a path, a flag and a mark."""
    if re.fullmatch(_NAME, text):
        return text
    unfit = re.search(r"[^\w.+@-]", text)
    cause = f", because of {_spelt(unfit[0])}" if unfit else ""
    raise ValueError(
        f"`{one_line(text, 70)}` cannot be a name{cause}: use up to 60 letters, digits and . _ + @ -"
    )


def _agent_name(text: str) -> str:
    """A name, or `CLI:MODEL`."""
    if "::" not in text and re.fullmatch(f"{_NAME}:{_MODEL}", text):
        return text
    return _name(text)


def _label(text: str) -> str:
    """The name of a task or a check: any one line that can be part of a node id."""
    label = text.strip()
    if len(label) > 200:
        raise ValueError(f"it has {len(label):,} characters: use up to 200")
    if "::" in label:
        raise ValueError("pytest reads `::` as a separator: take it out")
    for character in label:
        if character in "\t\n\u2028\u2029" or plain(character) != character:
            raise ValueError(f"it holds {_spelt(character)}: use one line of visible text")
    return label


def _spelt(character: str) -> str:
    """A character in a form that shows even if it is invisible."""
    if character.isascii() and character.isprintable():
        return f"`{character}`"
    name = unicodedata.name(character, "a control character" if character < "\xa0" else "a symbol")
    return f"{name.lower()} (U+{ord(character):04X})"


def _variable_pattern(text: str) -> str:
    if not re.fullmatch(r"[\w.*?\[\]!-]+", text):
        raise ValueError('write only names, with no values: [DATABASE_URL, "STRIPE_*"]')
    return text


def _variable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII):
        raise ValueError(f"`{one_line(text, 70)}` cannot be a variable: use letters, digits and _")
    return text


def _in_repo(text: str) -> str:
    """A path from the top of the repo, with forward slashes."""
    path = PurePosixPath(os.path.normpath(text.strip().replace("\\", "/")))
    if path.is_absolute() or ".." in path.parts or ".git" in path.parts:
        raise ValueError(
            f"`{one_line(text)}` is not among the repo's files: write it from the top, as in src/app"
        )
    return str(path)


def _beside(value: Any, info: ValidationInfo) -> Path:
    """The full path of what a task file names from its own folder."""
    folder: Path = info.context or Path()
    text = _filled(str(value)).strip().replace("\\", "/")
    # Unlike pathlib, os.path raises nothing for an unknown `~user` or a loop of links.
    return Path(os.path.realpath(folder / os.path.expanduser(text)))  # noqa: PTH111


def _mode_of(path: Path) -> int:
    """The mode of a path that can be read; 0 if there is nothing at it."""
    try:
        mode = path.stat().st_mode
    except PermissionError:
        raise _unreadable(path) from None
    except OSError:
        return 0
    if not os.access(path, os.R_OK):
        raise _unreadable(path)
    return mode


def _unreadable(path: Path) -> ValueError:
    return ValueError(f"{one_line(str(path))} cannot be read: fix its permissions")


def _file(value: Any, info: ValidationInfo) -> Path:
    path = _beside(value, info)
    if not stat.S_ISREG(_mode_of(path)):
        raise ValueError(f"there is no file {one_line(str(path))}: write its path from this file's folder")
    return path


def _folder(value: Any, info: ValidationInfo) -> Path:
    path = _beside(value, info)
    if not stat.S_ISDIR(_mode_of(path)):
        raise ValueError(f"there is no folder {one_line(str(path))}: write its path from this file's folder")
    return path


def _all_readable(folder: Path) -> Path:
    """The folder, once it is known that nothing in it would be left out or fail later."""
    for path in folder.rglob("*"):
        if not path.is_symlink():
            _mode_of(path)
    return folder


def _place(value: Any, info: ValidationInfo) -> Path:
    path = _beside(value, info)
    if not _mode_of(path):
        raise ValueError(f"there is no {one_line(str(path))}: write its full path")
    return path


def read_prompt(path: Path) -> str:
    """The text of a `prompt_file`. Raise ValueError if it is too long, empty or no text."""
    if path.stat().st_size > MAX_PROMPT_BYTES:
        raise ValueError(f"{path} is over 512 KiB: shorten it, and let the agents read the rest in the repo")
    try:
        return _filled(path.read_text(json.detect_encoding(path.read_bytes())))
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as UTF-8") from None


# Editors see a sha or a command such as `true` as a number or a boolean; we read them as text.
_Scalar = str | float | bool
Text = Annotated[str, BeforeValidator(lambda value: value, _Scalar), AfterValidator(_filled)]
Name = Annotated[Text, AfterValidator(_name)]
AgentName = Annotated[Text, AfterValidator(_agent_name)]
Dated = Annotated[Text, AfterValidator(_dated)]
Label = Annotated[Text, AfterValidator(_label)]
Variable = Annotated[str, AfterValidator(_variable)]
Setting = Annotated[str, BeforeValidator(lambda value: value, _Scalar), Field(pattern=r"^[^\x00]*$")]
RepoPath = Annotated[Text, AfterValidator(_in_repo)]
File = Annotated[Path, BeforeValidator(_file, str)]
Folder = Annotated[Path, BeforeValidator(_folder, str)]
ReadableFolder = Annotated[Folder, AfterValidator(_all_readable)]
Seconds = Annotated[float, BeforeValidator(_seconds, str | float)]
Share = Annotated[float, BeforeValidator(_share, str | float)]
History = Annotated[int, Field(ge=0, le=1_000_000)]
Repeat = Annotated[int, Field(ge=1, le=MAX_REPEAT)]
Commands = Annotated[list[Text], BeforeValidator(listed, Text | list[Text])]
Arguments = Annotated[list[Setting], BeforeValidator(_words, str | list[_Scalar])]
Names = Annotated[list[Name], BeforeValidator(comma_listed, str | list[str])]
AgentNames = Annotated[list[AgentName], BeforeValidator(comma_listed, str | list[str])]
Dollars = Annotated[float, BeforeValidator(_dollars, str | float)]
Host = Annotated[Text, AfterValidator(_host)]
Hosts = Annotated[list[Host], BeforeValidator(comma_listed, str | list[str])]
Place = Annotated[Path, BeforeValidator(_place, str)]
Places = Annotated[list[Place], BeforeValidator(comma_listed, str | list[str])]
VariablePattern = Annotated[Text, AfterValidator(_variable_pattern)]
VariablePatterns = Annotated[list[VariablePattern], BeforeValidator(comma_listed, str | list[str])]
RepoPaths = Annotated[list[RepoPath], BeforeValidator(comma_listed, str | list[str])]
