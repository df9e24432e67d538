"""The repo that a command is typed in."""

import configparser
import os
import re
import shlex
import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import PairmarkError, did_you_mean
from ..grading.kinds import dig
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


@dataclass(frozen=True)
class Project:
    top: Path
    addopts: str  # from the environment

    @staticmethod
    def here() -> "Project":
        if (top := git_top(Path.cwd())) is None:
            raise PairmarkError(f"{Path.cwd()} is in no git repo: go to one, or run `git init` and commit")
        return Project(top, os.environ.get("PYTEST_ADDOPTS", ""))

    @property
    def store(self) -> Store:
        return Store(self.top)

    @cached_property
    def rootdir(self) -> Path:
        """The nearest folder with races of its own, or settings for them."""
        upward = (each for each in (Path.cwd(), *Path.cwd().parents) if each.is_relative_to(self.top))
        return next((each for each in upward if _ini(each) or (each / DEFAULT_FOLDERS[0]).is_dir()), self.top)

    @cached_property
    def ini(self) -> dict[str, str]:
        """Our own ini options. The project's other pytest settings are for its tests, and are left out."""
        return _ini(self.rootdir) | _limits_in(self.addopts)

    @property
    def race_options(self) -> dict[str, str]:
        """Those that say how to race this repo, and not what a batch should show."""
        kept = ("dirs", "agents", "judges", "sandboxed", "max_cost", "max_tokens")
        return {key: value for key, value in self.ini.items() if key.removeprefix("pairmark_") in kept}

    @property
    def folder_names(self) -> list[str]:
        return shlex.split(self.ini.get("pairmark_dirs", "")) or list(DEFAULT_FOLDERS)

    @property
    def folders(self) -> list[Path]:
        found = races_folders(self.folder_names, self.rootdir)
        return [folder for folder in found if not folder.match(ONE_OFF_FOLDER)]

    @property
    def hook_folder(self) -> Path:
        """Whose conftests apply to a one-off task."""
        return [*self.folders, self.top][0]

    def need_folders(self) -> list[Path]:
        if not self.folders:
            raise PairmarkError(f"{self.top} has no races folder: run `pairmark init` or `pairmark mine`")
        return self.folders


def _ini(folder: Path) -> dict[str, str]:
    for name, section in _INI_SECTIONS:
        path = folder / name
        if path.is_file() and b"pairmark" in path.read_bytes() and (values := _section(path, section)):
            texts = {k: shlex.join(map(str, v)) if isinstance(v, list) else str(v) for k, v in values.items()}
            ours = {key: text for key, text in texts.items() if key.startswith("pairmark")}
            for key in ours.keys() - INI_NAMES:
                raise PairmarkError(f"{path}: unknown option `{key}`: {did_you_mean(key, INI_NAMES)}")
            return ours | _limits_in(texts.get("addopts", ""))
    return {}


def _limits_in(addopts: str) -> dict[str, str]:
    """A cap or the restricted mode must hold, wherever it is set."""
    caps = re.findall(r"--pairmark-max-(cost|tokens)[=\s]+['\"]?([^\s'\"]+)", addopts)
    sandboxed = {"pairmark_sandboxed": "true"} if "--pairmark-sandboxed" in addopts else {}
    return {f"pairmark_max_{what}": value for what, value in caps} | sandboxed


def _section(path: Path, name: str) -> dict[str, Any]:
    try:
        text = path.read_text("utf-8-sig")
        if path.suffix == ".toml":
            return dict(dig(tomllib.loads(text), name) or {})
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
        return dict(parser[name]) if parser.has_section(name) else {}
    except (ValueError, configparser.Error) as error:
        raise PairmarkError(f"{path} cannot be read ({error}): fix it") from None
