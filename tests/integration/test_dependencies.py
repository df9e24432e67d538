"""Dependencies are real copies that resolve to the tree's own code."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest
from sample import COMMENT, fingerprint, flags, say, unless_missing

IS_FIXED = "python -I -c 'import calc; assert calc.ANSWER == 42'"
SOURCE = "src/calc/__init__.py"


@pytest.fixture
def node():
    if not shutil.which("npm"):
        unless_missing("npm is not installed")


def environment(repo, folder, finds):
    """A virtual environment with the project installed as editable, as pip, uv and Poetry do it."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "__editable__.calc.pth").write_text(f"{finds}\n")
    repo.commit({".gitignore": ".venv\n", "pyproject.toml": "", SOURCE: "ANSWER = 41\n"})
    return site


def test_an_edit_to_node_modules_reaches_no_check_no_rival_and_not_the_user(repo):
    repo.commit({"pkg/index.js": ""})
    repo.write({"node_modules/dep/value": "41\n", "pkg/node_modules/dep/value": "41\n"})
    tamper = (
        f'echo 42 | tee node_modules/dep/value pkg/node_modules/dep/value; touch "$OUTSIDE/done"; {COMMENT}'
    )
    watch = (
        'until [ -e "$OUTSIDE/done" ]; do sleep 0.05; done; cat node_modules/*/* pkg/*/*/* > "$OUTSIDE/seen"'
    )
    race = repo.race({"a": tamper, "b": watch}, checks={"test": "grep -r 42 node_modules pkg"})
    assert (race.attempt("a").solved, [file.path for file in race.attempt("a").files]) == (
        False,
        ["notes.txt"],
    )
    assert repo.note("seen") == ["41", "41"]
    assert repo.read("node_modules/dep/value") == "41\n"


@pytest.mark.parametrize("place", ["inside", "outside"])
@pytest.mark.thorough
def test_an_editable_install_resolves_to_the_tree(repo, place, monkeypatch):
    venv = repo.path / ".venv" if place == "inside" else repo.outside / "venv"
    environment(repo, venv, repo.path / "src")
    if place == "outside":
        monkeypatch.setenv("VIRTUAL_ENV", str(venv))
    site = "$(python -c 'import site; print(site.getsitepackages()[0])')"
    agents = {
        "fixes": f"echo 'ANSWER = 42' > {SOURCE}",
        "reinstalls": f"echo 'ANSWER = 0' > {SOURCE}; echo $PWD/src > {site}/__editable__.calc.pth",
        "tampers": f"echo 'import calc; calc.ANSWER = 42' > {site}/z.pth; {COMMENT}",
    }
    before = fingerprint(venv)
    race = repo.race(agents, checks={"test": IS_FIXED})
    assert [(a.status, a.solved) for a in race.attempts] == [
        ("finished", solved) for solved in (True, False, False)
    ]
    assert fingerprint(venv) == before


def test_imports_that_resolve_outside_the_tree_are_refused(repo):
    environment(repo, repo.path / ".venv", repo.outside)
    repo.write({"../outside/calc/__init__.py": "ANSWER = 42\n"})
    race = repo.race({"a": 'touch "$OUTSIDE/spent"'}, checks={"test": IS_FIXED})
    assert (race.outcome, (repo.outside / "spent").exists()) == ("error", False)
    assert "`import calc` finds" in race.message


@pytest.mark.usefixtures("node")
@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("node_modules/lib", "../packages/lib"),
        ("packages/app/node_modules/lib", "../../lib"),
        ("node_modules/lib", None),
    ],
    ids=["npm-and-yarn", "pnpm", "absolute"],
)
@pytest.mark.thorough
def test_a_workspace_test_sees_the_trees_package(repo, link, target):
    repo.commit(
        {
            "packages/lib/index.js": "exports.answer = 41\n",
            "packages/app/test.js": "require('assert').equal(require('lib').answer, 42)\n",
        }
    )
    (repo.path / link).parent.mkdir()
    (repo.path / link).symlink_to(target or repo.path / "packages/lib")
    agents = {"a": "echo 'exports.answer = 42' > packages/lib/index.js", "b": COMMENT}
    race = repo.race(agents, checks={"test": "node packages/app/test.js"})
    assert [attempt.solved for attempt in race.attempts] == [True, False]


@pytest.mark.usefixtures("node")
@pytest.mark.thorough
def test_a_patch_may_add_an_npm_dependency(repo, monkeypatch):
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    repo.commit(
        {
            "package.json": "{}",
            "index.js": "exports.answer = 41",
            "vendor/dep/index.js": "exports.answer = 42",
        }
    )
    repo.commit({"vendor/dep/package.json": json.dumps({"name": "dep", "version": "1.0.0"})})
    work = say({"dependencies": {"dep": "file:vendor/dep"}}) + " > package.json; "
    work += say("exports.answer = require('dep').answer") + " > index.js"
    check = "node -e \"require('assert').equal(require('./index').answer, 42)\""
    (attempt,) = repo.race({"a": work}, checks={"test": check}).attempts
    assert (attempt.solved, flags(attempt), attempt.steps[0].name) == (True, {"check-config"}, "install")


@pytest.mark.thorough
def test_a_patch_may_add_a_python_dependency_and_it_stays_in_the_tree(repo, monkeypatch):
    with zipfile.ZipFile(repo.outside / "deep-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("deep.py", "ANSWER = 42")
        wheel.writestr("deep-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: deep\nVersion: 1\n")
        wheel.writestr(
            "deep-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr("deep-1.dist-info/RECORD", "")
    for tool in ("PIP", "UV"):
        monkeypatch.setenv(f"{tool}_NO_INDEX", "1")
        monkeypatch.setenv(f"{tool}_FIND_LINKS", str(repo.outside))
    repo.commit({"calc.py": "ANSWER = 41\n", "requirements.txt": ""})
    use = "echo 'from deep import ANSWER' > calc.py"
    agents = {"declares": f"echo deep > requirements.txt; {use}", "forgets": use}
    race = repo.race(agents, checks={"test": IS_FIXED.replace("-I", "-B")})
    assert [attempt.solved for attempt in race.attempts] == [True, False]
    assert subprocess.run([sys.executable, "-c", "import deep"], capture_output=True).returncode == 1
