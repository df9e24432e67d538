"""A task with `dependencies` gets what its commit declares, as of a day, from the project's own manager."""

import json
import os
import subprocess
from datetime import date

import pytest
import yaml
from managers import put_on_path
from registry import Registry

from pytest_pairmark.ecosystems.python.recipe import find_recipe
from pytest_pairmark.ecosystems.recipes import Declared
from pytest_pairmark.workspace.dependencies import Installed

pytestmark = pytest.mark.thorough

THEN = "base as of 2021-01-01"
PROJECT = '[project]\nname = "calc"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["deep"]\n'
POETRY = '[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "ours"\nurl = "URL/simple"\n'
PACKAGE = {"dependencies": {"deep": "*"}, "scripts": {"postinstall": "exit 1"}}
ASK_PYTHON = "python -c 'import deep; print(deep.VERSION)'"
ASK_NODE = "node -p 'require(\"deep\").VERSION'"
PROJECTS = {
    "uv": (
        {"pyproject.toml": f"{PROJECT}[tool.uv]\npackage = false\n", "calc.py": ""},
        ASK_PYTHON,
        "uv lock",
    ),
    "poetry": ({"pyproject.toml": PROJECT + POETRY, "calc.py": ""}, ASK_PYTHON, "poetry lock"),
    "npm": (
        {"package.json": json.dumps(PACKAGE)},
        ASK_NODE,
        "npm install --package-lock-only --ignore-scripts",
    ),
    "pnpm": (
        {"package.json": json.dumps(PACKAGE), "pnpm-workspace.yaml": "packages: []"},
        ASK_NODE,
        "pnpm install --lockfile-only --ignore-scripts",
    ),
    "yarn": (
        {"package.json": json.dumps(PACKAGE), ".yarnrc.yml": "unsafeHttpWhitelist: [127.0.0.1]"},
        f"yarn {ASK_NODE}",
        "yarn install --mode=update-lockfile",
    ),
}


@pytest.fixture
def registry(repo, monkeypatch):
    """The only index. It had version 1 on the day of THEN."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    with Registry({"1.0.0": "2020-01-01", "2.0.0": "2022-01-01"}) as server:
        variables = {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            **dict.fromkeys(["PIP_INDEX_URL", "UV_DEFAULT_INDEX"], f"{server.url}/simple"),
            **dict.fromkeys(["npm_config_registry", "YARN_NPM_REGISTRY_SERVER"], server.url),
            **dict.fromkeys(["POETRY_KEYRING_ENABLED", "POETRY_VIRTUALENVS_CREATE"], "false"),
            **dict.fromkeys(
                ["YARN_ENABLE_TELEMETRY", "npm_config_update_notifier", "npm_config_audit"], "false"
            ),
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield server
        server.shutdown()


def solves_with(repo, ask, version):
    """Whether an agent and the checks both have this version."""
    checks = {"test": f'grep -x {version} seen && test "$({ask})" = {version}'}
    (attempt,) = repo.race({"a": f"{ask} > seen"}, checks=checks, dependencies=THEN, seal=True).attempts
    return attempt.solved


def installs(repo):
    return list(repo.path.glob(".pairmark/dependencies/*/*/complete"))


@pytest.mark.parametrize("manager", PROJECTS)
def test_a_lock_file_decides_and_else_the_day(repo, registry, manager):
    put_on_path(repo, manager)
    files, ask, lock = PROJECTS[manager]
    repo.commit(
        {
            ".gitignore": ".yarn\n.pnp*",
            **{path: text.replace("URL", registry.url) for path, text in files.items()},
        }
    )
    assert solves_with(repo, ask, "1.0.0")
    untracked = repo.git("status", "--porcelain", "--ignored").split()[1::2]
    assert set(untracked) <= {"races/", ".pairmark/", ".pytest_cache/"}

    subprocess.run(lock, shell=True, cwd=repo.path, check=True)
    repo.commit()
    assert solves_with(repo, ask, "2.0.0")


def test_pip_keeps_to_its_pins_where_it_cannot_go_by_the_day(repo, registry):
    repo.commit({"requirements.txt": "deep==2.0.0", "calc.py": ""})
    assert solves_with(repo, ASK_PYTHON, "2.0.0")


BACKEND = """
import os, zipfile, deep

def build(folder, files):
    info = "calc-1.dist-info"
    files[f"{info}/METADATA"] = "Metadata-Version: 2.1\\nName: calc\\nVersion: 1\\nRequires-Dist: deep"
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any"
    files[f"{info}/RECORD"] = ""
    with zipfile.ZipFile(f"{folder}/calc-1-py3-none-any.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
    return "calc-1-py3-none-any.whl"

def build_wheel(folder, *_, **__):
    return build(folder, {"calc.py": "raise ImportError('a copy')"})

if deep.VERSION == "2.0.0":
    def build_editable(folder, *_, **__):
        return build(folder, {"calc.pth": os.getcwd() + "/lib"})
"""


def test_the_day_decides_though_its_build_tool_knew_no_editable_install(repo, registry):
    put_on_path(repo, "uv")
    project = (
        '[build-system]\nrequires = ["deep"]\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        '[project]\nname = "calc"\nversion = "1"\ndynamic = ["dependencies"]\n'
    )
    repo.commit({"pyproject.toml": project, "backend.py": BACKEND, "lib/calc.py": ""})
    assert solves_with(repo, ASK_PYTHON.replace("import deep", "import calc, deep"), "1.0.0")


@pytest.mark.parametrize(
    ("settings", "is_installed"),
    [("", False), ("[project.scripts]\ncalc = 'calc:main'", True), ("[build-system]\nrequires = []", True)],
)
def test_a_package_is_installed_itself_though_it_names_no_build_system(settings, is_installed):
    texts = {"pyproject.toml": f"[project]\nname = 'calc'\ndependencies = ['deep']\n{settings}"}
    recipe = find_recipe(Declared(texts, texts, ".", Installed()))
    assert ("--no-deps -e ." in recipe.attempts(date(2024, 1, 1))[0]) is is_installed


@pytest.mark.parametrize(("year", "gets_it"), [(2022, True), (2024, False)])
def test_a_commit_from_the_days_of_setuptools_gets_that_undeclared(year, gets_it):
    texts = {"requirements.txt": "deep"}
    recipe = find_recipe(Declared(texts, texts, ".", Installed()))
    assert ("setuptools<81" in recipe.attempts(date(year, 1, 1))[0]) is gets_it


def test_what_only_tox_declares_for_the_tests_is_installed(repo, registry):
    put_on_path(repo, "uv")
    tox = "[testenv]\ndeps =\n    deep  # for all\n    py27: gone\n    -r{toxinidir}/gone.txt\n"
    repo.commit({"tox.ini": tox, "calc.py": ""})
    assert solves_with(repo, ASK_PYTHON, "1.0.0")


def test_a_pinned_release_that_cannot_be_installed_gives_way_to_todays(repo, registry):
    repo.commit({"requirements.txt": 'deep == 0.9.* ; python_version != "2.7"  # gone', "calc.py": ""})
    assert solves_with(repo, ASK_PYTHON, "2.0.0")


@pytest.mark.parametrize("manager", ["uv", "poetry"])
def test_a_lock_file_that_cannot_be_installed_gives_way_to_todays_releases(repo, registry, manager):
    put_on_path(repo, manager)
    files, ask, lock = PROJECTS[manager]
    repo.commit({path: text.replace("URL", registry.url) for path, text in files.items()})
    subprocess.run(lock, shell=True, cwd=repo.path, check=True)
    locked = (repo.path / f"{manager}.lock").read_text()
    repo.commit({f"{manager}.lock": locked.replace("2.0.0", "1.5.0")})
    del registry.pages["/deep-1.0.0-py3-none-any.whl"]
    assert solves_with(repo, ask, "2.0.0")


def commit_on(repo, monkeypatch, day, files, message):
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{day}T12:00:00Z")
    repo.commit(files, message)


def feature(name):
    test = f"import calc\nimport {name}\n\ndef test_{name}():\n    assert {name}.is_on\n"
    return {f"{name}.py": "is_on = True\n", f"tests/test_{name}.py": test}


def mined(repo):
    return {
        path.stem[:-8]: yaml.safe_load(path.read_bytes()) for path in repo.path.glob("races/mined/[!_]*.yaml")
    }


def test_mined_commits_share_the_dependencies_of_their_time_until_clean(repo, registry, monkeypatch):
    put_on_path(repo, "uv")
    start = {
        "calc.py": "import deep\nassert deep.VERSION == '1.0.0'",
        "tests/test_calc.py": "import calc\ndef test_loads(): pass",
    }
    commit_on(repo, monkeypatch, "2020-02-01", {**start, "requirements.txt": ""}, "Start")
    commit_on(repo, monkeypatch, "2020-03-01", {**feature("one"), "requirements.txt": "deep"}, "Add one")
    commit_on(repo, monkeypatch, "2021-01-01", feature("two"), "Add two")
    commit_on(repo, monkeypatch, "2023-01-01", {"calc.py": "", "requirements.txt": ""}, "Do without deep")
    commit_on(repo, monkeypatch, "2023-02-01", feature("three"), "Add three")
    repo.pairmark("mine", "-n1", "--runs=1")
    assert {name: task.get("dependencies") for name, task in mined(repo).items()} == {
        "start": f"{mined(repo)['add-one']['x-commit']} as of 2021-01-01",  # it declares none of its own
        "add-one": "solution as of 2021-01-01",
        "add-two": "base as of 2021-01-01",
        "add-three": None,
    }
    assert len(installs(repo)) == 1

    repo.pairmark("clean").stdout.fnmatch_lines(["Removed 1 set of older commits' dependencies*"])
    assert installs(repo) == []
    repo.pytest("races", "-k", "add-one", "--pairmark-agents=solution", "-n1").assert_outcomes(passed=1)
    assert repo.run.races[0].attempts[0].solved


def test_a_commit_borrows_its_neighbours_dependencies_unless_it_fails_with_them(repo, registry, monkeypatch):
    put_on_path(repo, "uv")
    picky = {"calc.py": "import deep\nassert deep.VERSION == '1.0.0'", "requirements.txt": "deep<2"}
    commit_on(repo, monkeypatch, "2020-02-01", picky, "Start")
    commit_on(repo, monkeypatch, "2020-03-01", feature("one"), "Add one")
    commit_on(
        repo, monkeypatch, "2022-02-01", {"calc.py": "import deep", "requirements.txt": "deep<9"}, "Lift"
    )
    commit_on(repo, monkeypatch, "2022-03-01", feature("two"), "Add two")
    commit_on(repo, monkeypatch, "2022-04-01", {"requirements.txt": "deep"}, "Lift again")
    commit_on(repo, monkeypatch, "2022-05-01", feature("three"), "Add three")
    commit_on(repo, monkeypatch, "2023-01-01", {"calc.py": "", "requirements.txt": ""}, "Do without deep")
    repo.pairmark("mine", "-n1", "--runs=1")
    tasks = mined(repo)
    assert {name: task["dependencies"] for name, task in tasks.items()} == {
        "add-one": "base as of 2020-03-01",
        "add-two": f"{tasks['add-three']['base']} as of 2022-05-01",
        "add-three": "base as of 2022-05-01",
    }
    assert len(installs(repo)) == 2

    repo.pairmark("clean")
    repo.pytest("races", "-k", "add-two", "--pairmark-agents=solution").assert_outcomes(passed=1)
    assert repo.run.races[0].attempts[0].solved


def test_dependencies_of_a_commit_that_the_clone_lacks_are_refused_by_name(repo, registry):
    repo.commit({"requirements.txt": "deep", "calc.py": ""})
    race = repo.race({"a": "true"}, checks={"test": "true"}, dependencies="abcdef1234 as of 2021-01-01")
    assert "names the commit abcdef1234" in race.message


def test_a_commit_whose_dependencies_are_gone_is_dropped_for_that(repo, registry):
    put_on_path(repo, "uv")
    repo.commit(
        {"calc.py": "import gone", "requirements.txt": "gone", "tests/test_calc.py": "def test_it(): pass"}
    )
    repo.commit(feature("one"), "Add one")
    repo.commit({"calc.py": "", "requirements.txt": ""})
    repo.pairmark("mine").stdout.fnmatch_lines(["*dropped: its dependencies cannot be installed*gone*"])


def test_no_name_of_the_repos_own_is_taken_from_the_index(repo, registry):
    repo.commit({"requirements.txt": "deep", "libs/deep/setup.py": "setup(name='deep')"})
    repo.task({"a": "true"}, dependencies=THEN, checks={"test": "false"})
    assert "the repo has its own deep" in repo.pytest("races").stdout.str()
