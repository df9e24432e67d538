"""Python, with pip, uv and Poetry."""

import re
import tomllib
from pathlib import Path

from ...sandbox.toolchains import Toolchain
from ..interface import Ecosystem
from . import installed
from .conventions import PythonConventions


class Python(Ecosystem):
    name = "python"
    suffixes = (".py",)
    manifests = ("/pyproject.toml", "/setup.cfg", "/setup.py")
    package_folders = ("lib/python*/*-packages",)
    conventions = PythonConventions()
    toolchain = Toolchain(
        registry_settings="""
            .pip/pip.conf .config/pip/pip.conf .config/uv/uv.toml .config/pypoetry/config.toml
        """,
        registry_logins=".config/pypoetry/auth.toml",
        registry_variables="PIP_CONFIG_FILE PIP_CONSTRAINT UV_CONFIG_FILE",
        credentials="""
            PIP_* PIPENV_* PDM_* POETRY_HTTP_BASIC_* POETRY_REPOSITORIES_*
            UV_INDEX* UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_FIND_LINKS
        """,
        downloaded_tools=".local/share/uv/python",
        path_variables="MYPYPATH PYTHONPATH PIP_CERT REQUESTS_CA_BUNDLE",
        installation_marks="pyvenv.cfg",
        show_needs=(installed.show_needs,),
    )

    def package_name(self, manifest: str, text: str) -> str:
        if manifest != "pyproject.toml":
            return installed.normalized(re.findall(r"""\bname\s*=\s*["']?([\w.-]+)""", text)[0])
        tables = tomllib.loads(text)
        return installed.normalized(tables.get("project", {}).get("name") or tables["tool"]["poetry"]["name"])

    def is_dependency_folder(self, folder: Path) -> bool:
        return (folder / "pyvenv.cfg").exists()

    copies_in = staticmethod(installed.copies_in_site)
