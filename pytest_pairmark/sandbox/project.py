"""Installed copies of the project itself. One may be newer than the base, and so hold the answer.

A copy that another installed package requires is left alone, because the project's own test tools may
be among those.
"""

import csv
import json
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "package.json", "Cargo.toml", "go.mod")
_NOT_THE_PROJECT = re.compile(r"(^|/)(_*(tests?|fixtures?)_*|testdata|examples?|vendor|node_modules)/")
_MOST_MANIFESTS = 100
# Where an installation, or a manager of several, keeps its packages.
_INSTALLATIONS = ("", "local/", "versions/*/", "envs/*/", "installs/*/*/", "cpython-*/")
# What build tools keep of the code that they have seen.
_BUILD_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")


@dataclass(frozen=True)
class Project:
    """The names under which a project is installed."""

    python: frozenset[str] = frozenset()  # normalized, with underscores
    node: frozenset[str] = frozenset()
    rust: frozenset[str] = frozenset()
    go: frozenset[str] = frozenset()
    manifests: frozenset[str] = frozenset()  # the kinds that it has, by file name

    @staticmethod
    def of(paths: Iterable[str], read: Callable[[str], bytes | None]) -> "Project":
        """From the paths of a base, and a function that gives the content of one."""
        found = [path for path in paths if path.rpartition("/")[2] in _MANIFESTS]
        own = [path for path in found if not _NOT_THE_PROJECT.search(path)]
        own.sort(key=lambda path: (path.count("/"), path))
        names: dict[str, set[str]] = {manifest: set() for manifest in _MANIFESTS}
        required = set[str]()
        for path in own[:_MOST_MANIFESTS]:
            manifest = path.rpartition("/")[2]
            text = (read(path) or b"").decode("utf-8-sig", "replace")
            # A manifest that cannot be read names nothing. The checks will show that it is broken.
            with suppress(ValueError, TypeError, AttributeError, LookupError):
                names[manifest].add(_name_in(manifest, text))
            if manifest == "package.json":
                required |= _node_requirements(text)
        python = names["pyproject.toml"] | names["setup.cfg"] | names["setup.py"]
        if names["Cargo.toml"]:
            lock = (read("Cargo.lock") or b"").decode(errors="replace")
            names["Cargo.toml"] -= set(re.findall(r'name = "(.*)"\nversion = .*\nsource', lock))
        if names["go.mod"]:
            names["go.mod"] -= set((read("go.sum") or b"").decode(errors="replace").split())
        return Project(
            python=frozenset(map(_normalized, python)),
            node=frozenset(names["package.json"] - required),
            rust=frozenset(names["Cargo.toml"]),
            go=frozenset(names["go.mod"]),
            manifests=frozenset(path.rpartition("/")[2] for path in found),
        )

    def copies_in(self, folder: Path) -> list[Path]:
        """Its copies and build caches in an installation, a site-packages or a node_modules."""
        if folder.name == "node_modules":
            return self._in_node_modules(folder)
        if not folder.is_dir():
            return []
        found = self._in_site(folder)
        for installation in _INSTALLATIONS:
            for site in folder.glob(f"{installation}lib/python*/*-packages"):
                found += self._in_site(site)
            for modules in folder.glob(f"{installation}lib/node_modules"):
                found += self._in_node_modules(modules)
        return found

    def copies_in_cache(self, cache: Path) -> list[Path]:
        """Its downloads in one of Cargo's caches, or in Go's module cache."""
        found: list[Path] = []
        for name in self.rust:
            for pattern in ("*/*/{}-[0-9]*", "db/{}-*", "checkouts/{}-*"):
                found += cache.glob(pattern.format(name))
        for module in self.go:
            spelt = re.sub("[A-Z]", lambda letter: f"!{letter[0].lower()}", module)
            for pattern in ("{}@*", "{}/v[0-9]*@*", "cache/download/{}/@v", "cache/vcs"):
                found += cache.glob(pattern.format(spelt))
        return found

    def _in_site(self, site: Path) -> list[Path]:
        found: set[Path] = set()
        for name in self.python:
            installs = [info for info in site.glob("*.dist-info") if _normalized(_package_of(info)) == name]
            copies = {site / f"{name}.py"}
            if (site / name / "__init__.py").exists():
                copies.add(site / name)
            for info in installs:
                copies |= _installed_code(info)
            copies = {path for path in copies if os.path.lexists(path)}
            if copies and name not in _python_requirements(site):
                found |= copies
        for module in [path for path in found if path.suffix == ".py"]:
            found.update(module.parent.glob(f"__pycache__/{module.stem}.*"))
        return sorted(found)

    def _in_node_modules(self, folder: Path) -> list[Path]:
        # A link is a workspace's own package. Deeper copies are there because something requires them.
        copies = {name for name in self.node if (folder / name).is_dir() and not (folder / name).is_symlink()}
        if copies:
            for manifest in (*folder.glob("*/package.json"), *folder.glob("@*/*/package.json")):
                copies -= _node_requirements(_text(manifest), ("dependencies", "peerDependencies"))
        caches = [name for name in _BUILD_CACHES if (folder / name).is_dir()]
        return [folder / name for name in (*sorted(copies), *caches)]


def _name_in(manifest: str, text: str) -> str:
    """The name that a manifest gives its package. Raises if it gives none."""
    name: Any
    if manifest == "package.json":
        name = json.loads(text)["name"]
    elif manifest == "Cargo.toml":
        name = tomllib.loads(text)["package"]["name"]
    elif manifest == "pyproject.toml":
        tables = tomllib.loads(text)
        name = tables.get("project", {}).get("name") or tables["tool"]["poetry"]["name"]
    elif manifest == "go.mod":
        name = re.findall(r'^module\s+"?([^\s"]+)', text, re.MULTILINE)[0]
    else:
        name = re.findall(r"""\bname\s*=\s*["']?([\w.-]+)""", text)[0]
    # It becomes part of a path.
    if not re.fullmatch(r"@?\w[\w.~-]{0,200}(/\w[\w.~-]{0,200})*", name):
        raise ValueError(name)
    return str(name)


def _normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def _package_of(info: Path) -> str:
    return info.stem.rpartition("-")[0]


def _installed_code(info: Path) -> set[Path]:
    """The packages and modules that a distribution put in its site-packages. None if it is editable."""
    if re.search(r'"editable":\s*true', _text(info / "direct_url.json")):
        return set()
    listed = [PurePosixPath(row[0]) for row in csv.reader(_text(info / "RECORD").splitlines()) if row]
    packages = {path.parent for path in listed if path.name == "__init__.py"}
    code = set()
    for path in listed:
        if path.is_absolute() or ".." in path.parts or path.parts[0] == info.name:
            continue
        # A folder with no __init__.py may be a namespace that other distributions share.
        outermost = next((folder for folder in reversed(path.parents[:-1]) if folder in packages), path)
        if outermost.suffix != ".pth" and not outermost.name.startswith(("__editable__", "_editable")):
            code.add(info.parent / outermost)
    return code


def _python_requirements(site: Path) -> Iterator[str]:
    """The distributions that those in a site-packages require, apart from their extras."""
    for metadata in site.glob("*.dist-info/METADATA"):
        for name, rest in re.findall(r"^Requires-Dist:\s*([\w.-]+)(.*)", _text(metadata), re.MULTILINE):
            if "extra" not in rest:
                yield _normalized(name)


def _node_requirements(
    manifest: str, sections: Iterable[str] = ("dependencies", "devDependencies", "peerDependencies")
) -> set[str]:
    try:
        package = json.loads(manifest)
        return {name for section in sections for name in package.get(section) or ()}
    except (ValueError, TypeError, AttributeError):
        return set()


def _text(path: Path) -> str:
    return path.read_text(errors="replace") if os.access(path, os.R_OK) else ""
