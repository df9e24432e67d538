import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from sample import CALC, unless_missing

import pytest_pairmark
from pytest_pairmark.grading import blame

INSTRUCTIONS = [f"{place}{name}.md" for place in ("", "sub/") for name in ("CLAUDE", "AGENTS", "GEMINI")]
NAMESPACES = ["unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]


@pytest.fixture(autouse=True)
def one_rerun(monkeypatch):
    """Most races here have a patch that always fails. tests/unit/test_blame.py pins the real numbers."""
    monkeypatch.setattr(blame, "_RERUNS", 1)
    monkeypatch.setattr(blame, "_RERUNS_WITHOUT_TESTS", 1)


@pytest.fixture
def isolated(repo, programs):
    """A function that runs `python -m COMMAND` in the repo, with the real CLIs and a scripted model.

    `work` has, for each CLI, the shell commands that its model calls, or a whole script of mock_model.py.
    `home` has more files for HOME, and `env` more variables (None removes one); in both, `$MODEL_URL` is
    the server's address. It returns the requests that the server got. HOME is `repo.path.parent / "home"`,
    and what the command printed is in `repo.printed`. See isolated.py for the conditions.
    """
    clis = os.environ.get("PAIRMARK_TEST_CLIS")
    if not clis:
        unless_missing("PAIRMARK_TEST_CLIS does not name a folder where npm installed the CLIs")
    if sys.platform != "linux" or os.geteuid() != 0:
        unless_missing("making the namespaces needs root on Linux")
    repo.commit({**CALC, "sub/x.py": "", "opencode.json": '{"share": "disabled"}'})
    repo.commit(dict.fromkeys(INSTRUCTIONS, "REPO_INSTRUCTION"))

    def run(work, *command, home=(), env=(), exit_code=0):
        node = Path(shutil.which("node")).resolve().parent
        package = Path(pytest_pairmark.__file__).parents[1]
        (folder / "bin").mkdir(exist_ok=True)
        if (programs / "bwrap").exists():  # the test has hidden the real one
            shutil.copy(programs / "bwrap", folder / "bin")
        scenario = {
            "work": {cli: script_of(given) for cli, given in work.items()},
            "command": command,
            "home": dict(home),
            "env": dict(env),
            "path": f"{folder}/bin:{clis}/node_modules/.bin:{node}:/usr/bin:/bin",
            "needed": [os.path.realpath(path) for path in (clis, node, sys.prefix, sys.base_prefix, package)],
        }
        (folder / "scenario.json").write_text(json.dumps(scenario))
        (log := folder / "requests.jsonl").write_text("")
        repo.path = repo.path.rename(folder / "repo")
        script = Path(__file__).parents[1] / "support/isolated.py"
        done = subprocess.run(
            [*NAMESPACES, sys.executable, "-B", script, folder],
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        repo.printed = done.stdout.decode(errors="replace")
        assert done.returncode == exit_code, repo.printed
        return [json.loads(line) for line in log.read_text().splitlines()]

    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:  # Codex's sandbox leaves /tmp open
        folder = Path(name)
        yield run


def script_of(work):
    return work if isinstance(work, dict) else {"steps": [{"shell": line} for line in work]}
