"""The repo that a command is typed in."""

import configparser
import os
import shlex
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import PairmarkError, did_you_mean
from ..options import INI_NAMES
from ..selection import DEFAULT_FOLDERS, ONE_OFF_FOLDER, git_top, races_folders
from ..store import Store

# In pytest's own order.
_INI_SECTIONS = (
    ("pytest.toml", "pytest"),
    (".pytest.toml", "pytest"),
    ("pytest.ini", "pytest"),
    (".pytest.ini", "pytest"),
    ("pyproject.toml", "tool.pytest.ini_options"),
    ("pyproject.toml", "tool.pytest"),
    ("tox.ini", "pytest"),
    ("setup.cfg", "tool:pytest"),
)
# The options that say how to race this repo, and not what a batch should show.
_ABOUT_RACING = ("dirs", "agents", "judges", "sandboxed", "seal", "max_cost", "max_tokens")


@dataclass(frozen=True)
class Project:
    top: Path
    addopts: str  # from the environment
    typed: Mapping[str, str] = field(default_factory=dict)  # our ini options from `-o name=value`

    @staticmethod
    def here() -> "Project":
        """The repo that holds the current folder."""
        top = git_top(Path.cwd())
        if top is None:
            raise PairmarkError(f"{Path.cwd()} is in no git repo: go to one, or run `git init` and commit")
        return Project(top, os.environ.get("PYTEST_ADDOPTS", ""))

    @property
    def store(self) -> Store:
        return Store(self.top)

    @cached_property
    def rootdir(self) -> Path:
        """The nearest folder with races of its own, or settings for them."""
        name = [*shlex.split(self.typed.get("pairmark_dirs", "")), *DEFAULT_FOLDERS][0]
        for folder in (Path.cwd(), *Path.cwd().parents):
            if folder.is_relative_to(self.top) and (_ini_in(folder) or (folder / name).is_dir()):
                return folder
        return self.top

    @cached_property
    def ini(self) -> dict[str, str]:
        """Our own ini options. The project's other pytest settings are for its tests, and are left out."""
        return _ini_in(self.rootdir) | _options_in(self.addopts) | dict(self.typed)

    @property
    def race_options(self) -> dict[str, str]:
        """The ini options that also hold for a one-off task."""
        return {
            key: value for key, value in self.ini.items() if key.removeprefix("pairmark_") in _ABOUT_RACING
        }

    @property
    def folder_names(self) -> list[str]:
        """The races folders as they are named, whether or not they exist."""
        return shlex.split(self.ini.get("pairmark_dirs", "")) or list(DEFAULT_FOLDERS)

    @property
    def folders(self) -> list[Path]:
        """The races folders that exist."""
        found = races_folders(self.folder_names, self.rootdir)
        return [folder for folder in found if not folder.match(ONE_OFF_FOLDER)]

    @property
    def hook_folder(self) -> Path:
        """Whose conftests apply to a one-off task."""
        return [*self.folders, self.top][0]

    def need_folders(self) -> list[Path]:
        """The races folders. It is an error if there is none."""
        if not self.folders:
            raise PairmarkError(
                f"{self.top} has no races folder ({', '.join(self.folder_names)}): "
                "run `pairmark init` or `pairmark mine`"
            )
        return self.folders


def overridden(settings: Iterable[str]) -> dict[str, str]:
    """Our own ini options among the values of pytest's `-o name=value`."""
    pairs = (setting.partition("=") for setting in settings)
    options = {name: value for name, _, value in pairs if name.startswith("pairmark")}
    _refuse_unknown(options, "-o")
    return options


def _ini_in(folder: Path) -> dict[str, str]:
    """Our options in the folder's pytest configuration."""
    for name, section in _INI_SECTIONS:
        path = folder / name
        if not (path.is_file() and b"pairmark" in path.read_bytes()):
            continue
        values = _section(path, section)
        if values:
            ours = {key: _as_text(value) for key, value in values.items() if key.startswith("pairmark")}
            _refuse_unknown(ours, str(path))
            return ours | _options_in(_as_text(values.get("addopts", "")))
    return {}


def _as_text(value: object) -> str:
    """A TOML value as an ini file would spell it."""
    return shlex.join(map(str, value)) if isinstance(value, list) else str(value)


def _refuse_unknown(options: Iterable[str], where: str) -> None:
    for name in options:
        if name not in INI_NAMES:
            raise PairmarkError(f"{where}: unknown option `{name}`: {did_you_mean(name, INI_NAMES)}")


def _options_in(addopts: str) -> dict[str, str]:
    """What `addopts` sets with `-o`, and its limits: a cap, a seal or the restricted mode must hold."""
    try:
        words = shlex.split(addopts)
    except ValueError:
        words = addopts.split()  # pytest refuses an open quote, but the limits must not get lost over it
    options = {}
    for word, following in zip(words, [*words[1:], ""], strict=False):
        flag, equals, attached = word.partition("=")
        value = attached if equals else following
        if flag == "--pairmark-sandboxed":
            options["pairmark_sandboxed"] = "true"
        elif flag in ("--pairmark-max-cost", "--pairmark-max-tokens", "--pairmark-seal"):
            options[flag.removeprefix("--").replace("-", "_")] = value
        elif flag in ("-o", "--override-ini"):
            options |= overridden([value])
    return options


def _section(path: Path, name: str) -> dict[str, Any]:
    """One section of an ini or TOML file; empty if it has none."""
    try:
        text = path.read_text("utf-8-sig")
        if path.suffix != ".toml":
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(text)
            return dict(parser[name]) if parser.has_section(name) else {}
        table: Any = tomllib.loads(text)
    except (ValueError, configparser.Error) as error:
        raise PairmarkError(f"{path} cannot be read ({error}): fix it") from None
    for key in name.split("."):
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}
