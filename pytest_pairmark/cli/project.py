"""The repo that a command is typed in."""

import os
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..errors import PairmarkError, did_you_mean
from ..options import INI_NAMES, OPTIONS
from ..run.option_values import Values, parse_value
from ..selection import DEFAULT_FOLDERS, ONE_OFF_FOLDER, git_top, races_folders
from ..store import Store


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

    def values_for(self, command: str) -> Values:
        """The values of the ini options that a command obeys. Raise OptionError for one that is wrong."""
        values = {}
        for option in OPTIONS:
            if option.key in self.ini and command in ("run", *option.ini_for.split()):
                text = self.ini[option.key]
                if option.kind in ("agents", "judges"):
                    text = ",".join(_words(text))
                values[option.name] = parse_value(option, text, self.rootdir, option.key)
        return values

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
    options = {name: value for name, _, value in pairs if name.lower().startswith("pairmark")}
    _refuse_unknown(options, "-o")
    return options


def _ini_in(folder: Path) -> dict[str, str]:
    """Our options in the folder's own pytest configuration."""
    files = (path for path in folder.iterdir() if path.suffix in (".toml", ".ini", ".cfg") and path.is_file())
    if not any(b"pairmark" in path.read_bytes().lower().replace(b"\0", b"") for path in files):  # UTF-16 too
        return {}  # a file that is not about us must not stop a command, however broken it is

    import pytest
    from _pytest.config.findpaths import locate_config  # the public way would load the project's plugins

    try:
        found_in, path, settings, *_ = locate_config(folder, [folder])
    except (pytest.UsageError, pytest.fail.Exception, ValueError) as error:
        raise PairmarkError(f"pytest's configuration in {folder} cannot be read ({error}): fix it") from None
    if found_in != folder:
        return {}
    texts = {key: _as_text(setting) for key, setting in settings.items()}
    ours = {key: text for key, text in texts.items() if key.lower().startswith("pairmark")}
    _refuse_unknown(ours, str(path))
    return ours | _options_in(texts.get("addopts", ""))


def _as_text(setting: object) -> str:
    """A value as an ini file would spell it."""
    value = getattr(setting, "value", setting)  # pytest 9 wraps it
    return shlex.join(map(str, value)) if isinstance(value, list) else str(value)


def _refuse_unknown(options: Iterable[str], where: str) -> None:
    for name in options:
        if name not in INI_NAMES:
            raise PairmarkError(f"{where}: unknown option `{name}`: {did_you_mean(name.lower(), INI_NAMES)}")


def _options_in(addopts: str) -> dict[str, str]:
    """What `addopts` sets with `-o`, and its limits: a cap, a seal or the restricted mode must hold."""
    words = _words(addopts)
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


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()  # pytest refuses an open quote, but the limits must not get lost over it
