"""Installing all that a commit's package.json declares, with npm, pnpm, Yarn or Bun."""

import json
import os
import re
from datetime import date
from pathlib import Path
from typing import Any

from ...text import read_text
from ...workspace.dependencies import Installed
from ...workspace.paths import clear, name_of, parent_of
from ..recipes import TREE, Declared, Recipe, end_of, joined, minutes_since, require
from . import yarn
from .package import LOCK_FILES, MANAGER_SETTINGS, SECTIONS, fields_of, required_by

# They build the project's own code, and the result must not reach the trees of another commit.
_OWN_SCRIPTS = ("preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare")
_PATCHES_PACKAGES = re.compile(r"(npx )?patch-package")
_LOCAL_PACKAGE = re.compile(r"""["'\s](?:file:|(?=\.\.?/\S+\.tgz))([^"'\s]+)""")
_SECTIONS_OF_NAMES = ("dependencies", "devDependencies", "optionalDependencies")
_NPM = "--no-audit --no-fund --prefer-offline --include=dev"
_PNPM = "pnpm install --prod=false --prefer-offline --config.confirmModulesPurge=false"
# With a cache of its own, Plug'n'Play refers to nothing outside the project.
_YARN = "YARN_ENABLE_GLOBAL_CACHE=false YARN_ENABLE_IMMUTABLE_INSTALLS=false"


def find_recipe(declared: Declared) -> Recipe | None:
    """For the nearest package, or the workspace around it. None if that depends on nothing."""
    packages = [folder for folder in declared.upward if declared.has(folder, "package.json")]
    if not packages:
        return None
    folder = next((each for each in packages if _is_root(declared, each)), packages[0])
    manifests = [text for path, text in declared.below(folder).items() if name_of(path) == "package.json"]
    return _NodeRecipe(declared, folder) if required_by(manifests, *_SECTIONS_OF_NAMES) else None


def _is_root(declared: Declared, folder: str) -> bool:
    has_members = "workspaces" in fields_of(declared.text(folder, "package.json") or "")
    return has_members or declared.has(folder, "pnpm-workspace.yaml", *LOCK_FILES)


class _NodeRecipe(Recipe):
    def __init__(self, declared: Declared, folder: str) -> None:
        self.folder = folder
        texts = declared.below(folder)
        self._manifests = [path for path in texts if name_of(path) == "package.json"]
        self._manager = _manager(declared, folder)
        self.is_locked = declared.has(folder, *LOCK_FILES)

        local = [joined(folder, "patches"), joined(folder, ".yarn/patches")]
        for path in self._manifests:
            local += [joined(parent_of(path) or ".", each) for each in _LOCAL_PACKAGE.findall(texts[path])]
            texts[path] = json.dumps(_for_install(texts[path], is_member=len(self._manifests) > 1))
        self.inputs = [self._manager, folder, texts, declared.contents(local)]

    def attempts(self, day: date) -> list[str]:
        require(self._manager)
        age = minutes_since(day)
        npm = f"npm install {_NPM} --before={end_of(day)}"
        locked, dated = {
            # Before version 7, npm let peer dependencies conflict.
            "npm": (f"npm ci {_NPM}", [npm, f"{npm} --legacy-peer-deps"]),
            "pnpm": (
                f"{_PNPM} --frozen-lockfile",
                [f"{_PNPM} --no-frozen-lockfile --config.minimumReleaseAge={age}"],
            ),
            "yarn": (f"{_YARN} yarn install", [f"{_YARN} YARN_NPM_MINIMAL_AGE_GATE={age} yarn install"]),
            "bun": ("bun install --frozen-lockfile", [f"bun install --minimum-release-age={age * 60}"]),
        }[self._manager]
        return [locked, *dated] if self.is_locked else dated

    def prepare(self, root: Path) -> None:
        for path in self._manifests:
            fields = fields_of(read_text(root / TREE / path))
            scripts = fields.get("scripts")
            if isinstance(scripts, dict):
                fields["scripts"] = {name: run for name, run in scripts.items() if _is_kept(name, str(run))}
                clear(root / TREE, path).write_text(json.dumps(fields))

    def results(self, root: Path) -> list[Path]:
        places = [joined(parent_of(path) or ".", "node_modules") for path in self._manifests]
        if self._manager == "yarn":  # it runs no script without its lock file
            places += [joined(self.folder, name) for name in (*yarn.INSTALLED, "yarn.lock")]
        return [root / TREE / place for place in places if os.path.lexists(root / TREE / place)]

    def installed(self, root: Path) -> Installed:
        places = {path.relative_to(root / TREE).as_posix(): path for path in self.results(root)}
        variables = {"YARN_ENABLE_GLOBAL_CACHE": "false"} if self._manager == "yarn" else {}
        return Installed(elsewhere=places, variables=variables, cache=root)


def _manager(declared: Declared, folder: str) -> str:
    """By the lock file, else by the `packageManager` field, else by a manager's own settings."""
    named = str(fields_of(declared.text(folder, "package.json") or "").get("packageManager")).partition("@")[
        0
    ]
    found = [tool for name, tool in LOCK_FILES.items() if declared.has(folder, name)]
    found += [named] if named in LOCK_FILES.values() else []
    found += [tool for name, tool in MANAGER_SETTINGS.items() if declared.has(folder, name)]
    return next(iter(found), "npm")


def _for_install(text: str, *, is_member: bool) -> dict[str, Any]:
    """The fields of a package.json that an install goes by. Members know each other by name and version."""
    keys = (*SECTIONS, "packageManager", *(("name", "version", "bin") if is_member else ()))
    return {key: value for key, value in fields_of(text).items() if key in keys}


def _is_kept(script: str, run: str) -> bool:
    return script not in _OWN_SCRIPTS or _PATCHES_PACKAGES.fullmatch(run) is not None
