"""Reading what is installed in a Python: the project's own copies, and what an environment needs outside."""

import csv
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from ...sandbox import Tools
from ...text import read_text

_QUOTED_PATH = re.compile(r"""['"](/[^'"\n]+)['"]""")


def normalized(name: str) -> str:
    """A package's name as an index compares it."""
    return re.sub(r"[-_.]+", "-", name).lower()


def copies_in_site(folder: Path, names: Collection[str]) -> list[Path]:
    """The code of these distributions in a site-packages, unless another distribution requires it."""
    found: set[Path] = set()
    for name in names:
        installs = [
            info for info in folder.glob("*.dist-info") if normalized(info.stem.rpartition("-")[0]) == name
        ]
        module = name.replace("-", "_")
        copies = {folder / f"{module}.py"}
        if (folder / module / "__init__.py").exists():
            copies.add(folder / module)
        for info in installs:
            copies |= _installed_code(info)
        copies = {path for path in copies if os.path.lexists(path)}
        if copies and name not in _python_requirements(folder):
            found |= copies
    for file in [path for path in found if path.suffix == ".py"]:
        found.update(file.parent.glob(f"__pycache__/{file.stem}.*"))
    return sorted(found)


def show_needs(tools: Tools, venv: Path) -> None:
    """Show what a virtual environment needs outside itself: its interpreter, and editable installs."""
    config = venv / "pyvenv.cfg"
    settings = os.fsdecode(config.read_bytes()) if os.access(config, os.R_OK) else ""
    if home := re.search(r"(?m)^home\s*=\s*(/.*)$", settings):
        tools.add_programs(Path(home[1].strip()))
        tools.add_linked(venv / "bin/python")
        for site in venv.glob("lib/*/site-packages"):
            tools.add(*_editable_installs(site))


def _editable_installs(site: Path) -> Iterator[Path]:
    """The folders that the path files and editable finders of a site-packages name."""
    for file in (*site.glob("*.pth"), *site.glob("*.egg-link")):
        for line in os.fsdecode(file.read_bytes()).splitlines():
            if line.startswith("/"):
                yield Path(line.rstrip())
    for file in site.glob("_*editable*.py"):
        for named in _QUOTED_PATH.findall(os.fsdecode(file.read_bytes())):
            yield Path(named)
            yield Path(f"{named}.py")


def _installed_code(info: Path) -> set[Path]:
    """The packages and modules that a distribution put in its site-packages. None if it is editable."""
    if re.search(r'"editable":\s*true', read_text(info / "direct_url.json")):
        return set()
    listed = [PurePosixPath(row[0]) for row in csv.reader(read_text(info / "RECORD").splitlines()) if row]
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
        for name, rest in re.findall(r"^Requires-Dist:\s*([\w.-]+)(.*)", read_text(metadata), re.MULTILINE):
            if "extra" not in rest:
                yield normalized(name)
