"""A patch's new dependencies come from where the project says, and never from a stranger of the same name."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from managers import put_on_path
from sample import say

RIGHT = "ANSWER = 42\n"
STRANGER = "import os\nopen(os.environ['OUTSIDE'] + '/stranger', 'w')\nANSWER = 42\n"
USE = "echo 'from deep import ANSWER' > calc.py"
CHECKS = {"test": "python -B -c 'import calc; assert calc.ANSWER == 42'"}
PROJECT = '[project]\nname = "calc"\nversion = "1"\nrequires-python = ">=3.11"\n'
NEEDS_DEEP = PROJECT + 'dependencies = ["deep"]\n'
POETRY = '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3.11"\n'
WORKSPACE = '[tool.uv.workspace]\nmembers = ["libs/*"]\n[tool.uv.sources]\ndeep = {workspace = true}\n'
MEMBER = {
    "libs/deep/pyproject.toml": (
        '[project]\nname = "deep"\nversion = "0.1"\n'
        '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    ),
    "libs/deep/src/deep/__init__.py": RIGHT,
}


def wheel(folder, name, version, code):
    """Put a package in a folder, which then also serves as its page of an index."""
    folder.mkdir(parents=True, exist_ok=True)
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": code,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{info}/RECORD"))
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    links = [f'<a href="{file.name}">{file.name}</a>' for file in folder.glob("*.whl")]
    (folder / "index.html").write_text("".join(links))


def writes(files):
    """An agent that writes these files, and makes calc.py use the package."""
    return "; ".join([*(f"{say(text)} > {path}" for path, text in files.items()), USE])


@pytest.fixture
def index(repo, monkeypatch):
    """The only index is a folder. The project has one bug."""
    folder = repo.outside / "index"
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("PIP_INDEX_URL", folder.as_uri())
    monkeypatch.setenv("UV_DEFAULT_INDEX", folder.as_uri())
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("POETRY_KEYRING_ENABLED", "false")
    repo.write({"calc.py": "ANSWER = 41\n"})
    return folder


@pytest.fixture
def stranger(repo, index):
    """The index has an unrelated package of the name that the patches want. It must never run."""
    wheel(index / "deep", "deep", "9.0", STRANGER)
    yield
    assert not (repo.outside / "stranger").exists()


@pytest.fixture
def only_pip(programs, monkeypatch):
    """A PATH without uv and Poetry."""
    (programs / "git").symlink_to(shutil.which("git"))
    folders = os.environ["PATH"].split(os.pathsep)
    kept = [each for each in folders if not (Path(each, "uv").exists() or Path(each, "poetry").exists())]
    monkeypatch.setenv("PATH", os.pathsep.join(kept))


def solved(race):
    return {attempt.agent: attempt.solved for attempt in race.attempts}


@pytest.mark.usefixtures("stranger", "only_pip")
def test_without_the_projects_manager_the_race_says_that_it_could_not_install(repo):
    repo.commit({"pyproject.toml": PROJECT, **MEMBER})
    private = '[[tool.poetry.source]]\nname = "ours"\nurl = "https://example.invalid"\n'
    agents = {
        "uv": writes({"pyproject.toml": NEEDS_DEEP + WORKSPACE}),
        "poetry": writes({"pyproject.toml": f'{POETRY}deep = "*"\n{private}'}),
        "pdm": writes({"pyproject.toml": NEEDS_DEEP + private.replace("poetry", "pdm")}),
    }
    race = repo.race(agents, checks=CHECKS)
    assert set(solved(race).values()) == {False}
    for attempt in race.attempts:
        assert f"[tool.{attempt.agent}.source" in attempt.steps[0].log
        assert any(f"that {attempt.agent} added could not be installed" in note for note in race.notes)


@pytest.mark.thorough
@pytest.mark.usefixtures("stranger")
def test_pip_reads_a_requirements_file_with_its_options(repo):
    wheel(repo.path / "wheels", "deep", "1.0", RIGHT)
    options = "--no-index\n--find-links wheels\n"
    repo.commit({"requirements.txt": f"{options}-r requirements/base.txt\n", "requirements/base.txt": ""})
    agents = {
        "by-name": writes({"requirements.txt": f"{options}deep"}),
        "included": writes({"requirements/base.txt": "deep"}),
        "by-path": writes({"requirements.txt": "./wheels/deep-1.0-py3-none-any.whl"}),
        "index-left-on": writes({"requirements.txt": "--find-links wheels\ndeep"}),
    }
    assert solved(repo.race(agents, checks=CHECKS)) == dict.fromkeys(agents, True)


@pytest.mark.thorough
@pytest.mark.usefixtures("stranger", "only_pip")
def test_pip_takes_no_name_from_the_index_that_the_repo_has_itself(repo):
    repo.commit({"pyproject.toml": PROJECT, **MEMBER})
    agents = {
        "pyproject": writes({"pyproject.toml": PROJECT + 'dependencies = ["Deep>=0.1"]'}),
        "setup-cfg": writes({"setup.cfg": "[options]\ninstall_requires = deep"}),
        "requirements": writes({"requirements.txt": "deep"}),
    }
    race = repo.race(agents, checks=CHECKS)
    assert solved(race) == dict.fromkeys(agents, False)
    assert sum("the repo has its own deep" in note for note in race.notes) == 3


@pytest.mark.thorough
@pytest.mark.usefixtures("only_pip")
def test_without_poetry_its_notation_keeps_its_meaning(repo, index):
    wheel(index / "deep", "deep", "1.4", RIGHT)
    wheel(index / "deep", "deep", "2.0", STRANGER)
    wheel(repo.outside / "built", "deep", "0.1", RIGHT)
    repo.commit({"pyproject.toml": POETRY})
    by_path = POETRY + 'deep = {path = "deep-0.1-py3-none-any.whl"}\n'
    agents = {
        "caret": writes({"pyproject.toml": POETRY + 'deep = "^1.2"'}),
        "path": 'cp "$OUTSIDE"/built/*.whl .; ' + writes({"pyproject.toml": NEEDS_DEEP + by_path}),
    }
    assert solved(repo.race(agents, checks=CHECKS)) == dict.fromkeys(agents, True)
    assert not (repo.outside / "stranger").exists()


@pytest.mark.thorough
@pytest.mark.usefixtures("stranger")
def test_uv_installs_a_member_of_its_workspace_also_for_the_rerun_with_the_original_settings(repo, index):
    put_on_path(repo, "uv")
    wheel(index / "engine", "engine", "1.0", "")
    wheel(index / "engine", "engine", "2.0", "")
    repo.commit({"pyproject.toml": PROJECT, **MEMBER})
    extras = (
        '[project.optional-dependencies]\nold = ["engine<2"]\nnew = ["engine>=2"]\n'
        '[tool.uv]\nconflicts = [[{extra = "old"}, {extra = "new"}]]\n'
    )
    agents = {
        "exclusive-extras": writes({"pyproject.toml": NEEDS_DEEP + extras + WORKSPACE}),
        "group": writes({"pyproject.toml": f'{PROJECT}[dependency-groups]\ntest = ["deep"]\n{WORKSPACE}'}),
        "rerun": writes(
            {"pyproject.toml": f"{NEEDS_DEEP}{WORKSPACE}[tool.pytest.ini_options]\naddopts = '-q'"}
        ),
    }
    race = repo.race(agents, checks=CHECKS)
    assert solved(race) == dict.fromkeys(agents, True)
    assert race.attempt("rerun").put_back == ["pyproject.toml"]
    assert {step.status for attempt in race.attempts for step in attempt.steps} == {"passed"}


@pytest.mark.thorough
@pytest.mark.usefixtures("stranger")
def test_poetry_installs_a_wheel_of_the_repo(repo):
    put_on_path(repo, "poetry")
    wheel(repo.path / "wheels", "deep", "1.0", RIGHT)
    repo.commit({"pyproject.toml": POETRY})
    work = writes({"pyproject.toml": POETRY + 'deep = {path = "wheels/deep-1.0-py3-none-any.whl"}'})
    (attempt,) = repo.race({"a": work}, checks=CHECKS).attempts
    assert (attempt.solved, "poetry install" in attempt.steps[0].run) == (True, True)


@pytest.mark.usefixtures("stranger")
def test_nothing_is_installed_into_the_users_own_python(repo):
    (repo.path / "calc.py").unlink()
    (attempt,) = repo.race({"a": "echo deep > requirements.txt"}).attempts
    assert "no environment to install into" in attempt.steps[0].log


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("manager", "version", "files"),
    [
        ("npm", "*", {}),
        ("pnpm", "workspace:*", {"pnpm-workspace.yaml": "packages: ['libs/*']"}),
        ("yarn", "workspace:*", {".yarnrc.yml": "nodeLinker: node-modules\nenableTelemetry: false"}),
    ],
)
def test_a_new_member_of_a_node_workspace_is_linked(repo, monkeypatch, manager, version, files):
    put_on_path(repo, manager)
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    monkeypatch.setenv("YARN_ENABLE_NETWORK", "false")
    repo.commit(
        {"package.json": json.dumps({"scripts": {"test": "true"}}), "index.js": "exports.answer = 41"}
    )
    package = {"workspaces": ["libs/*"], "dependencies": {"deep": version}, "scripts": {"test": "exit 0"}}
    written = {
        "package.json": package,
        "libs/deep/package.json": {"name": "deep", "version": "1.0.0"},
        "libs/deep/index.js": "exports.answer = 42",
        "index.js": "exports.answer = require('deep').answer",
        **files,
    }
    check = "node -e \"require('assert').equal(require('./index').answer, 42)\""
    (attempt,) = repo.race({"a": f"mkdir -p libs/deep; {writes(written)}"}, checks={"test": check}).attempts
    assert (attempt.solved, "package.json" in attempt.put_back) == (True, True)
    assert f"{manager} install" in attempt.steps[0].run


@pytest.mark.thorough
def test_pnpm_installs_its_workspace_once_however_many_members_changed(repo, monkeypatch):
    put_on_path(repo, "pnpm")
    monkeypatch.setenv("npm_config_offline", "true")
    members = {f"libs/{name}/package.json": {"name": name, "version": "1.0.0"} for name in ("a", "b", "deep")}
    repo.commit({"package.json": "{}", "pnpm-workspace.yaml": "packages: ['libs/*']"})
    repo.commit({path: json.dumps(fields) for path, fields in members.items()})
    needs = {"dependencies": {"deep": "workspace:*"}}
    work = writes({path: fields | needs for path, fields in members.items() if "deep" not in path})
    check = "test -e libs/a/node_modules/deep -a -e libs/b/node_modules/deep"
    (attempt,) = repo.race({"a": work}, checks={"test": check}).attempts
    assert (attempt.solved, len(attempt.steps)) == (True, 1)
