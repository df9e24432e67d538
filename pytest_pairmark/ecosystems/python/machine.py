"""What this machine offers a new Python environment: interpreters, an installer and pytest."""

import os
import re
import shutil
from datetime import date
from importlib.metadata import distributions
from pathlib import Path

from ...sandbox import PYTHON
from ...text import read_text
from ...workspace.dependencies import Installed
from .installed import normalized

_OLDEST_MINOR = 8
_YEAR_LESS_MINOR = 2012  # 3.10 was the newest Python for most of 2022, and there is one a year
_PYTEST_NEEDS = {"pytest", "pluggy", "iniconfig", "packaging", "pygments"}
_PYTEST_NEEDS |= {"exceptiongroup", "tomli", "typing-extensions"}  # before Python 3.11
_PYTEST_SCRIPT = "#!/usr/bin/env python\nimport pytest\n\nraise SystemExit(pytest.console_main())\n"
_INDEX_SETTING = re.compile(r"(?im)^\s*\[*[\w-]*(?:index|find.links)")
_PIP_SETTINGS = (
    *("/etc/pip.conf", "/etc/xdg/pip/pip.conf", "~/.pip/pip.conf", "~/.config/pip/pip.conf"),
    *("~/Library/Application Support/pip/pip.conf", "$PIP_CONFIG_FILE"),
)
_UV_SETTINGS = ("/etc/uv/uv.toml", "~/.config/uv/uv.toml", "$UV_CONFIG_FILE")


def todays_python(today: Installed) -> Path:
    """The interpreter behind the environment that the checkout's trees get."""
    venv = today.variables.get("VIRTUAL_ENV")
    return Path(venv, "bin/python").resolve() if venv else PYTHON


def python_of(day: date) -> Path | None:
    """The newest installed Python that a project could use on that day. None is downloaded."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    folders = [Path(folder) for folder in os.get_exec_path() if Path(folder).name != "shims"]
    folders += [*pyenv.glob("versions/3.*/bin"), *Path.home().glob(".local/share/uv/python/cpython-*/bin")]
    for minor in range(max(day.year - _YEAR_LESS_MINOR, _OLDEST_MINOR), _OLDEST_MINOR - 1, -1):
        for folder in folders:
            if os.access(folder / f"python3.{minor}", os.X_OK):
                return (folder / f"python3.{minor}").resolve()
    return None


def prefers_uv(today: Installed) -> bool:
    """Whether uv does pip's work. It does not read pip's settings, which may name a private index."""
    if not shutil.which("uv"):
        return False
    made_by_uv = "\nuv = " in read_text(Path(today.variables.get("VIRTUAL_ENV", "/"), "pyvenv.cfg"))
    return made_by_uv or _names_an_index("UV_", _UV_SETTINGS) or not _names_an_index("PIP_", _PIP_SETTINGS)


def _names_an_index(prefix: str, files: tuple[str, ...]) -> bool:
    texts = [name for name in os.environ if name.startswith(prefix)]
    texts += [read_text(Path(os.path.expandvars(file)).expanduser()) for file in files]
    return any(map(_INDEX_SETTING.search, texts))


def lend_pytest(today: Installed, site: Path) -> None:
    """Copy today's pytest to an environment that has none: many projects do not declare their test runner."""
    have = {normalized(each.name or "") for each in distributions(path=[str(site)])}
    venv = today.variables.get("VIRTUAL_ENV")
    if "pytest" in have or not venv:
        return
    sites = [*map(str, Path(venv).glob("lib/*/site-packages")), *today.borrowed_packages]
    for package in distributions(path=sites):
        name = normalized(package.name or "")
        if name in _PYTEST_NEEDS - have:
            have.add(name)
            for file in package.files or ():
                if ".." not in file.parts and Path(file.locate()).is_file():
                    (site / file).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(file.locate(), site / file)
    if "pytest" in have:
        script = site.parents[2] / "bin/pytest"
        script.write_text(_PYTEST_SCRIPT)
        script.chmod(0o755)
