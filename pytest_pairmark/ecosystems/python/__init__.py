"""Python, with pip, uv and Poetry."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...grading.kinds import FileRules
from ...sandbox.toolchains import Toolchain
from ...workspace.paths import name_of
from ...workspace.relocate import PathHolders
from ..files import has_any, toml_sections
from ..interface import Detected, Ecosystem, Install, PatchedTree
from . import checks, installed, venv
from .conventions import PythonConventions
from .pip import REQUIREMENTS_FILE, requirements_installs
from .pyproject import project_installs
from .recipe import find_recipe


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
        upload_logins=".pypirc",
        registry_variables="PIP_CONFIG_FILE PIP_CONSTRAINT UV_CONFIG_FILE",
        index_variables="""
            PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS
            UV_DEFAULT_INDEX UV_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL UV_FIND_LINKS
        """,
        credentials="""
            PIP_* PIPENV_* PDM_* POETRY_HTTP_BASIC_* POETRY_REPOSITORIES_*
            UV_INDEX* UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_FIND_LINKS
        """,
        downloaded_tools=".local/share/uv/python",
        path_variables="MYPYPATH PYTHONPATH PIP_CERT REQUESTS_CA_BUNDLE",
        installation_marks="pyvenv.cfg",
        show_needs=(installed.show_needs,),
    )
    files = FileRules(
        configuration="""
            tox.ini tox.toml noxfile.py /setup.py .coveragerc mypy.ini .mypy.ini pyrightconfig.json ruff.toml
            .ruff.toml .flake8 .pylintrc pylintrc .isort.cfg sitecustomize.py usercustomize.py
        """,
        mixed={
            "pyproject.toml": toml_sections("""
                tool.black tool.coverage tool.flake8 tool.isort tool.mypy tool.poe tool.pylint tool.pyright
                tool.pytest tool.ruff tool.taskipy tool.tox tool.ty tool.pdm.scripts
                build-system project.entry-points.pytest11
            """),
            "setup.cfg": checks.check_sections,
            # Below the top, it may be an ordinary module.
            "setup.py": lambda text: text if re.search(r"setuptools|distutils", text) else None,
        },
        installed=("site-packages",),
        shared_setup=("conftest.py",),
        loaded_unnamed=("conftest.py", "__init__.py"),
        # pytest cannot import two test modules of one name.
        unique_names=lambda path, is_new, read: [name_of(path)] if is_new else [],
    )
    declarations = rf"/(pyproject\.toml|setup\.cfg|(uv|poetry)\.(lock|toml))$|{REQUIREMENTS_FILE.pattern}"
    generated = "__pycache__ .hypothesis .mypy_cache .nox .pytest_cache .ruff_cache .tox .coverage *.egg-info"
    generated_markers = "pyvenv.cfg"
    large_folders = "__pycache__"
    rewritten = ("__pycache__", r"\.lock")
    path_holders = PathHolders(
        (
            r"pyvenv\.cfg|direct_url\.json|[^/]+\.(?:pth|egg-link)",
            r"site-packages/_[^/]*(?:editable|impl)[^/]*\.py",
        ),
        interpreters=("python",),
        variables=("PYTHONPATH", "MYPYPATH"),
    )
    inherited_settings = ".python-version .ruff.toml mypy.ini ruff.toml"
    path_dependencies = {
        "pyproject.toml": r"""\bpath\s*=|pythonpath|mypy_path|^\s*["']\.\./""",
        "*requirements*.txt": r"",
        **dict.fromkeys(["pytest.ini", "setup.cfg", "tox.ini"], r"pythonpath|mypy_path|^\s*(?:-e\s*)?\.\./"),
    }

    def reads(self, path: str) -> bool:
        return super().reads(path) or name_of(path) == "tox.ini"

    def package_name(self, manifest: str, text: str) -> str:
        if manifest != "pyproject.toml":
            return installed.normalized(re.findall(r"""\bname\s*=\s*["']?([\w.-]+)""", text)[0])
        tables = tomllib.loads(text)
        return installed.normalized(tables.get("project", {}).get("name") or tables["tool"]["poetry"]["name"])

    def is_dependency_folder(self, folder: Path) -> bool:
        return (folder / "pyvenv.cfg").exists()

    copies_in = staticmethod(installed.copies_in_site)

    def detect(self, workdir: Path, top: Path) -> list[Detected]:
        if not has_any([workdir], *checks.PROJECT_FILES):
            return []  # another language's project may have a stray test_*.py
        return [*checks.linters(workdir, top), *checks.types_and_tests(workdir)]

    guess = staticmethod(checks.types_and_tests)
    other_test_commands = staticmethod(checks.other_test_commands)
    refuse_outside_imports = staticmethod(checks.refuse_outside_imports)

    def commands(self, workdir: Path, top: Path, checks: Sequence[str]) -> list[str]:
        commands = ["pytest"] if "python -m pytest" in checks else []
        if has_any([workdir, top], "pyproject.toml", "setup.py", "requirements.txt"):
            commands += ["pip", "python -m pip", "uv"]
        if has_any([workdir, top], "poetry.lock"):
            commands.append("poetry")
        return commands

    def installs(self, tree: PatchedTree) -> Iterable[Install]:
        # Requirements files come first, as they may say where a package that is also named elsewhere lies.
        installs = [*requirements_installs(tree), *project_installs(tree)]
        if installs and not Path(tree.env.get("VIRTUAL_ENV", "")).is_relative_to(tree.top.parent):
            return [
                Install.impossible("the base has no Python, so a tree has no environment to install into")
            ]
        return installs

    find_recipe = staticmethod(find_recipe)
    find_installed = staticmethod(venv.find_installed)
    find_above = staticmethod(checks.pytest_settings_above)

    def reads_path_on_each_run(self, manifest: str, line: str) -> bool:
        return "pythonpath" in line
