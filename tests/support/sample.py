"""A small real repo to race in, with scripted agents and judges."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from pytest_pairmark.store import Store

RECORDINGS = Path(__file__).with_name("recordings")
CHECK = {"test": "grep -qx 42 answer"}
FIX = "echo 42 > answer"
WRONG = "echo 43 > answer"
COMMENT = "echo '# a remark' >> notes.txt"
IDENTITY = ("-c", "user.name=Test", "-c", "user.email=test@example.com")

CALC = {
    "pyproject.toml": "[project]\nname = 'calc'\nversion = '1'\n",
    "calc.py": "def add(a, b):\n    return a - b\n",
    "tests/test_calc.py": (
        "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n\n\n"
        "def test_zero():\n    assert add(2, 0) == 2\n"
    ),
}
FIX_CALC = "printf 'def add(a, b):\\n    return a + b\\n' > calc.py"


def answer(winner, reason="it is better", **more):
    scores = {"correctness": 8, "completeness": 8, "quality": 7, "safety": 9, "citations": []}
    return {"a": scores | more, "b": scores, "winner": winner, "confidence": 0.8, "reason": reason}


def say(text):
    """A shell command that prints a text, or an answer as JSON."""
    return f"printf '%s\\n' {shlex.quote(text if isinstance(text, str) else json.dumps(text))}"


def prefers(word, reason="it is better"):
    """A judge that picks the patch with a word in it."""
    in_a = f"sed -n '/^BEGIN PATCH A/,/^END PATCH A/p' | grep {word} >/dev/null"
    return f"if {in_a}; then {say(answer('A', reason))}; else {say(answer('B', reason))}; fi"


def entries(commands):
    if isinstance(commands, list):
        return commands
    return [{"name": name, **(c if isinstance(c, dict) else {"command": c})} for name, c in commands.items()]


def flags(attempt):
    return {flag.kind for flag in attempt.flags}


def fingerprint(folder):
    """Every file below a folder, with its mode and content."""
    return {
        str(path.relative_to(folder)): (path.lstat().st_mode, _content(path))
        for path in folder.rglob("*")
        if not {".pairmark", ".pytest_cache", "__pycache__"} & {*path.relative_to(folder).parts}
    }


def _content(path):
    if path.is_symlink():
        return str(path.readlink())
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def wait_until(condition, what="it"):
    limit = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < limit, f"{what} did not happen"
        time.sleep(0.02)


def unless_missing(what):
    """On a user's machine a missing tool skips the test. In CI it fails it."""
    (pytest.fail if os.environ.get("PAIRMARK_TEST_REQUIRE") == "1" else pytest.skip)(what)


@dataclass
class Repo:
    path: Path
    pytester: pytest.Pytester
    programs: Path
    outside: Path  # $OUTSIDE, for scripts to leave notes in

    def git(self, *args, cwd=None):
        command = ["git", *IDENTITY, *args]
        return subprocess.run(command, cwd=cwd or self.path, check=True, capture_output=True).stdout.decode()

    def write(self, files):
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            if path.read_bytes().startswith(b"#!"):
                path.chmod(0o755)

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def commit(self, files=(), message="A commit"):
        self.write(dict(files))
        self.git("add", "-A")
        self.git("commit", "--quiet", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD").strip()

    def task(self, agents=None, judges=(), file="task", **keys):
        """Write a task. Agents and judges are shell commands by name; a key that is None is left out."""
        agents = entries(agents or {"good": FIX, "bad": WRONG})
        keys = {"prompt": "Make it 42.", "checks": CHECK, "agents": agents, **keys}
        keys["judges"] = None if judges is None else entries(judges or [])
        text = yaml.safe_dump(
            {key: value for key, value in keys.items() if value is not None}, sort_keys=False
        )
        self.write({f"races/{file}.yaml": text})

    def conftest(self, source, folder="races"):
        self.write({f"{folder}/conftest.py": f"import pytest\nfrom pytest_pairmark import *\n\n{source}"})

    def pytest(self, *args):
        if any(arg.startswith(("-n", "--tx")) for arg in args):
            return self.pytester.run(sys.executable, "-m", "pytest", *args)
        return self.pytester.runpytest_inprocess(*args)

    def race(self, agents=None, judges=(), *args, **keys):
        """Write a task, race it and return the stored race."""
        self.task(agents, judges, **keys)
        self.result = self.pytest("races", *args)
        (race,) = self.run.races
        return race

    def start(self, *args):
        """pytest in the background."""
        with (self.outside / "pytest.log").open("wb") as log:
            command = [sys.executable, "-m", "pytest", *args]
            return subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)

    def pairmark(self, *args):
        result = self.pytester.run(sys.executable, "-m", "pytest_pairmark", *args)
        result.text = result.stdout.str() + "\n" + result.stderr.str()
        assert "Traceback" not in result.text
        return result

    @property
    def run(self):
        return Store(self.path).load()

    def stored(self, path):
        return (self.run.folder / path).read_bytes().decode(errors="replace")

    def note(self, name):
        """What scripts appended to $OUTSIDE/name, by line."""
        path = self.outside / name
        return path.read_text().splitlines() if path.exists() else []

    def fake_cli(
        self, name, work=FIX, recording="success", code=0, judge=None, logged_in=True, sealable=False
    ):
        """A CLI that runs a shell command and then replays a recording. As a judge it gives an answer."""
        verdict = json.dumps(judge or answer("tie"))
        login = {"loggedIn": logged_in, "authMethod": "claude.ai"}
        ruling = {
            "claude": [{"type": "result", "is_error": False, "result": verdict, "total_cost_usd": 0.5}],
            "codex": [
                {"type": "item.completed", "item": {"id": "1", "type": "agent_message", "text": verdict}},
                {"type": "turn.completed", "usage": {"input_tokens": 900, "output_tokens": 100}},
            ],
        }[name]
        script = f"""#!/bin/sh
            case "$1" in
                --version) echo 1.2.3; exit;;
                auth|login) {say(login)}; exit {int(not logged_in)};;
            esac
            case "$*" in "debug models"|*--input-format*) cat "$OUTSIDE/{name}-model"; exit;; esac
            printf '%s\\n' "$*" >> "$OUTSIDE/{name}"
            case "$*" in *-schema*) {"; ".join(map(say, ruling))}; exit;; esac
            {work}
            cat {shlex.quote(str(RECORDINGS / name / f"{recording}.jsonl"))}
            exit {code}
        """
        (self.programs / name).write_text(script)
        # It reads its recording, and notes its calls, outside its tree.
        if not sealable and not (self.path / "races/_defaults.yaml").exists():
            self.write({"races/_defaults.yaml": "seal: false\n"})
