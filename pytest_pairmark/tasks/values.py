"""The kinds of value in a task file, each in the spellings that people use."""

import json
import os
import re
import shlex
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from ..text import one_line

MAX_REPEAT = 1000
MAX_PROMPT_BYTES = 512 * 1024
_DAY = 24 * 3600
_UNITS = {"ms": 0.001, "s|secs?|seconds?": 1, "m|mins?|minutes?": 60, "h|hrs?|hours?": 3600}
_AMOUNT = r"(\d{1,9}(?:\.\d+)?|\.\d+)\s*([a-z]*)\s*"


def listed(value: Any) -> Any:
    """One value where a list is allowed."""
    return value if isinstance(value, list) else [value]


def comma_listed(value: Any) -> Any:
    return (
        [word.strip() for word in value.split(",") if word.strip()]
        if isinstance(value, str)
        else listed(value)
    )


def _words(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else value


def lowered(value: Any) -> Any:
    return re.sub(r"[ _]", "-", value.strip().lower()) if isinstance(value, str) else value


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
    if not re.fullmatch(r"((\*\.)?[\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?", host):
        raise ValueError(
            f"`{one_line(text, 70)}` is not a host: write example.org, 127.0.0.1:8000 or any, with no path"
        )
    return host


def _seconds(value: Any) -> float:
    text = value.strip().lower() if isinstance(value, str) else ""
    parts = re.findall(_AMOUNT, text) if len(text) < 50 and not re.sub(_AMOUNT, "", text) else []
    scales = [
        next((size for name, size in _UNITS.items() if re.fullmatch(name, unit)), None) for _, unit in parts
    ]
    if [unit for _, unit in parts] == [""]:
        scales = [1]
    if not scales or None in scales:
        raise ValueError(
            f"`{one_line(str(value), 40)}` is not a clear duration: write it as 90s, 20m or 1h30m"
        )
    seconds = sum(float(amount) * (scale or 0) for (amount, _), scale in zip(parts, scales, strict=True))
    if not 0 < seconds <= _DAY:
        raise ValueError("a time limit must be above 0 and at most 24h")
    return seconds


def _share(value: Any) -> float:
    found = re.fullmatch(r"(\d*\.?\d+)\s*(%?)", str(value).strip()[:50])
    if not found or (share := float(found[1]) / (100 if found[2] else 1)) > 1:
        raise ValueError(f"`{one_line(str(value), 40)}` is not a share: write it as 0.8 or 80%")
    return share


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty: give it a value")
    if "\0" in text:
        raise ValueError("it holds a NUL character: take that out")
    return text


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.+@-]{0,59}", text):
        raise ValueError(
            f"`{one_line(text, 70)}` cannot be a name: use up to 60 letters, digits and . _ + @ -"
        )
    return text


def _label(text: str) -> str:
    if not text.isprintable() or "::" in text or len(text) > 200:
        raise ValueError("use one line of up to 200 characters, without `::`")
    return text.strip()


def _variable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII):
        raise ValueError(f"`{one_line(text, 70)}` cannot be a variable: use letters, digits and _")
    return text


def _in_repo(text: str) -> str:
    path = PurePosixPath(os.path.normpath(text.strip().replace("\\", "/")))
    if path.is_absolute() or ".." in path.parts or ".git" in path.parts:
        raise ValueError(
            f"`{one_line(text)}` is not among the repo's files: write it from the top, as in src/app"
        )
    return str(path)


def _beside(text: str, info: ValidationInfo) -> Path:
    folder: Path = info.context or Path()
    return Path(os.path.realpath(folder / os.path.expanduser(text.strip().replace("\\", "/"))))  # noqa: PTH111


def _file(text: str, info: ValidationInfo) -> Path:
    if not os.path.isfile(path := _beside(text, info)):  # noqa: PTH113 (false for a name that is too long)
        raise ValueError(f"there is no file {one_line(str(path))}: write its path from this file's folder")
    return path


def _folder(text: str, info: ValidationInfo) -> Path:
    if not os.path.isdir(path := _beside(text, info)):  # noqa: PTH112 (as above)
        raise ValueError(f"there is no folder {one_line(str(path))}: write its path from this file's folder")
    return path


def _place(text: str, info: ValidationInfo) -> Path:
    if not os.path.exists(path := _beside(text, info)):  # noqa: PTH110 (as above)
        raise ValueError(f"there is no {one_line(str(path))}: write its full path")
    return path


def read_prompt(path: Path) -> str:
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
Label = Annotated[Text, AfterValidator(_label)]
Variable = Annotated[str, AfterValidator(_variable)]
Setting = Annotated[str, BeforeValidator(lambda value: value, _Scalar), Field(pattern=r"^[^\x00]*$")]
RepoPath = Annotated[Text, AfterValidator(_in_repo)]
File = Annotated[Path, BeforeValidator(lambda text, info: _file(_filled(str(text)), info), str)]
Folder = Annotated[Path, BeforeValidator(lambda text, info: _folder(_filled(str(text)), info), str)]
Seconds = Annotated[float, BeforeValidator(_seconds, str | float)]
Share = Annotated[float, BeforeValidator(_share, str | float)]
Commands = Annotated[list[Text], BeforeValidator(listed, Text | list[Text])]
Arguments = Annotated[list[Setting], BeforeValidator(_words, str | list[_Scalar])]
Names = Annotated[list[Name], BeforeValidator(comma_listed, str | list[str])]
Dollars = Annotated[float, BeforeValidator(_dollars, str | float)]
Host = Annotated[Text, AfterValidator(_host)]
Hosts = Annotated[list[Host], BeforeValidator(comma_listed, str | list[str])]
Place = Annotated[Path, BeforeValidator(lambda text, info: _place(_filled(str(text)), info), str)]
Places = Annotated[list[Place], BeforeValidator(comma_listed, str | list[str])]
RepoPaths = Annotated[list[RepoPath], BeforeValidator(comma_listed, str | list[str])]
