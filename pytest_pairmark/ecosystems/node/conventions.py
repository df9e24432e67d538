"""How JavaScript and TypeScript projects are laid out."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ...runners.calls import script_in, scripts_of
from ...runners.protocol import Read
from ...runners.shell import simple_commands, words_of
from ...text import decode, read_text
from ..conventions import Conventions
from .package import fields_of, package_manager


class NodeConventions(Conventions):
    missing_package = r"Cannot find (?:module|package) '([^']+)'"

    def version_files(self, folder: Path) -> Iterator[str]:
        with suppress(OSError):
            yield from re.findall(
                r"""\bgenversion(?: +-\S+)* +([^\s"&;]+)""", read_text(folder / "package.json")
            )

    def is_published(self, folder: PurePosixPath, files: Collection[str], read: Read) -> bool:
        """Whether the nearest package.json lists it under `exports`."""
        manifests = (str(parent / "package.json") for parent in folder.parents)
        nearest = next((path for path in manifests if path in files), None)
        exports = fields_of(decode(read(nearest))).get("exports") if nearest else None
        return isinstance(exports, dict | list) and any(
            f"{key}/".startswith(f"./{folder.name}/") for key in exports
        )

    def script_does_more(self, command: str, runner: str, read: Read, workdir: str) -> bool:
        called = script_in(command)
        if called is None:
            return False
        _, name = called
        scripts = scripts_of(workdir, read)
        steps = simple_commands(scripts.get(name, ""))
        if len(steps) != 1 or f"pre{name}" in scripts or f"post{name}" in scripts:
            return True
        return words_of(steps[0])[0] not in words_of(runner)

    def formatter_opt_outs(self, repo: Path) -> Mapping[str, str]:
        uses_prettier = (repo / "node_modules/prettier").exists() or any(repo.glob("*prettier*"))
        return {".prettierrc": '{ "requirePragma": true }\n'} if uses_prettier else {}

    def install_folders(self, repo: Path) -> Iterable[Path]:
        return [repo / "node_modules"]

    def describe_packages(self, workdir: Path, top: Path) -> Iterator[tuple[bool, str]]:
        if (workdir / "package.json").is_file():
            manager = package_manager(workdir, top)
            yield True, f"the package manager is {manager}"
            if not any((folder / "node_modules").is_dir() for folder in (workdir, top)):
                yield False, f"there is no node_modules: run `{manager} install` if it needs any"
