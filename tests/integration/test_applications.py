"""`mine` and `doctor` find how an application's tests run, and races share its database in turns."""

import json
import socketserver
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml
from runner_projects import GO_HEAD, checked, statuses, use
from sealed import need_a_sandbox

from pytest_pairmark.ecosystems.checks import detect
from pytest_pairmark.ecosystems.workflows import commands_in_ci, folders_made
from pytest_pairmark.runners import select_tests

thorough = pytest.mark.thorough
WRONG, RIGHT = (f"def add(a, b):\n    return a {sign} b\n" for sign in "-+")
OLD = "from calc import add\n\n\ndef test_zero():\n    assert add(0, 0) == 0\n"
NEW = OLD + "\n\ndef test_two_numbers():\n    assert add(2, 3) == 5\n"
MESSAGE = "Make add() return the sum of its arguments, not their difference"


def package(**fields):
    return json.dumps(fields)


def history(repo, files, start="", folder=""):
    """A Python project in `folder` whose module begins with `start`, and a commit that fixes it."""
    repo.commit({**files, f"{folder}calc.py": start + WRONG})
    repo.commit({f"{folder}test_calc.py": OLD})
    repo.commit({f"{folder}calc.py": start + RIGHT, f"{folder}test_calc.py": NEW}, MESSAGE)


def mine(repo):
    """The keys that it has found, after it has made a task."""
    result = repo.pairmark("mine", "--runs=1", "-n1")
    assert result.ret == 0, result.text
    defaults = yaml.safe_load(repo.read("races/mined/_defaults.yaml"))
    return {key: value for key, value in defaults.items() if key != "expect"}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"manage.py": "import django", "a/tests.py": ""}, ["python manage.py test --noinput"]),
        ({"manage.py": "import django", "a/test_a.py": "", "pytest.ini": ""}, ["python -m pytest"]),
        ({"scripts/test.sh": ""}, ["bash scripts/test.sh"]),
        (
            {
                "pyproject.toml": "",
                "backend/pyproject.toml": "",
                "backend/tests/test_a.py": "",
                "frontend/package.json": package(scripts={"test": "vitest"}),
                "browser/package.json": package(scripts={"test": "playwright test"}),
                "examples/one/package.json": package(scripts={"test": "vitest"}),
            },
            ["cd backend && python -m pytest", "cd frontend && npm run test"],
        ),
        (
            {
                "pnpm-workspace.yaml": "",
                "p/app/package.json": package(
                    scripts={"test": "vitest"}, dependencies={"lib": "workspace:*"}
                ),
                "p/lib/package.json": package(name="lib", main="./dist/a.js", scripts={"build": "tsc"}),
            },
            ["cd p/lib && pnpm run build && cd ../app && pnpm run test"],
        ),
    ],
)
def test_the_tests_of_an_application_are_detected(tmp_path, files, commands):
    write(tmp_path, files)
    assert [check.run for check in detect(tmp_path, tmp_path)] == commands


def test_a_workflow_gives_commands_and_folders_but_not_its_servers(tmp_path):
    steps = [
        {"run": "mkdir -p var /etc/x\ndocker compose run app pytest\nmake deploy"},
        {"run": "uv run pytest -q", "env": {"MODE": "a b", "DB_HOST": "db", "KEY": "${{ secrets.KEY }}"}},
    ]
    job = {"defaults": {"run": {"working-directory": "api"}}, "steps": steps}
    workflows = {"a.yml": yaml.dump({"jobs": {"test": job}}), "b.yml": "jobs: [", "c.yml": "jobs: text"}
    write(tmp_path / ".github/workflows", workflows)
    assert commands_in_ci(tmp_path, "api", {}.get) == ["MODE='a b' pytest -q"]
    assert folders_made(tmp_path, ["."]) == ["api/var"]


@thorough
def test_djangos_runner_runs_a_selection_and_names_a_file_that_does_not_load(tmp_path, monkeypatch):
    use(monkeypatch, "pytest@9")
    test = "from django.test import SimpleTestCase\nclass T(SimpleTestCase):\n"
    files = {
        "manage.py": "from django.core.management import execute_from_command_line as run\nrun()",
        "settings.py": "",
        "shop/__init__.py": "",
        "shop/test_a.py": f"{test}    def test_a(self): pass\n    def test_b(self): pass",
        "shop/test_b.py": "import absent",
    }
    ids = ["shop/test_a.py::T::test_a", "shop/test_b.py::T::test_c"]
    whole = "python manage.py test --settings settings"
    command = select_tests(whole, ["shop/test_a.py", "shop/test_b.py"], {}.get, ids=ids)
    assert statuses(checked(tmp_path, files, command)) == {ids[0]: "passed", "shop/test_b.py": "broken"}


@thorough
def test_djangos_settings_for_tests_are_named_where_manage_py_names_none(repo, monkeypatch):
    use(monkeypatch, "pytest@9")
    test = "from django.test import SimpleTestCase\nfrom calc import add\nclass T(SimpleTestCase):\n"
    test += "    def test_zero(self): assert add(0, 0) == 0\n"
    manage = "from django.core.management import execute_from_command_line as run\nrun()"
    repo.commit({"manage.py": manage, "config/settings/test.py": "", "calc.py": WRONG, "test_calc.py": test})
    repo.commit({"calc.py": RIGHT, "test_calc.py": f"{test}    def test_two(self): assert add(2, 3) == 5\n"})
    assert mine(repo) == {
        "checks": {"test": "python manage.py test --noinput --settings=config.settings.test"}
    }


@thorough
def test_a_backend_becomes_the_workdir_and_gets_its_ignored_folder_empty(repo):
    start = "import sqlite3\nsqlite3.connect('var/jobs.db').execute('create table jobs (n)')\n"
    history(repo, {"backend/pyproject.toml": "", ".gitignore": "var\nother\n"}, start, "backend/")
    repo.write({"backend/var/jobs.db": "private", "other/file": ""})
    assert mine(repo) == {"workdir": "backend", "setup": ["mkdir -p var"]}
    repo.pytest("races", "--pairmark-agents=solution").assert_outcomes(passed=1)
    assert repo.run.races[0].attempts[0].solved


@thorough
def test_the_projects_script_is_taken_where_the_bare_runner_does_not_work(repo):
    script = '#!/bin/sh\ncd "$(dirname "$0")/.."\nexport MODE=test\npython -m pytest "$@"\n'
    history(repo, {"pyproject.toml": "", "scripts/test.sh": script}, "import os\nos.environ['MODE']\n")
    assert mine(repo) == {"checks": {"test": "./scripts/test.sh"}}


@thorough
def test_tests_that_do_not_start_stop_mine_and_doctor_and_no_commit_is_blamed(repo):
    history(repo, {"api/pyproject.toml": "", "api/settings": ""}, "open('settings')\n", "api/")
    repo.write({"races/_defaults.yaml": "checks: {test: python -m pytest}"})
    for command in ("doctor", "mine"):
        result = repo.pairmark(command)
        assert (result.ret, "FileNotFoundError" in result.text, "`workdir: api`" in result.text) == (
            1,
            True,
            True,
        )
    assert not (repo.path / "races/mined/_dropped.txt").exists()


@thorough
def test_a_member_that_does_not_work_is_left_out_and_an_old_base_gets_those_that_it_has(repo, monkeypatch):
    use(monkeypatch, "npm")
    member = package(scripts={"test": "node --test"})
    test = "require('node:test')('adds', () => require('assert').equal(require('./add.js')(2, {}), {}));\n"
    repo.commit({"package.json": package(workspaces=["*"]), "a/package.json": member})
    repo.commit({"a/add.js": "module.exports = (a, b) => a - b;"})
    repo.commit({"a/add.js": "module.exports = (a, b) => a + b;", "a/a.test.js": test.format(3, 5)}, MESSAGE)
    repo.commit({"b/package.json": member, "b/b.test.js": "require('node:test')('b', () => {});"})
    repo.commit({"c/package.json": package(scripts={"test": "absent-runner"})})
    checks = {"test:a": "cd a && npm run test", "test:b": "cd b && npm run test"}
    assert mine(repo) == {"checks": checks}
    (file,) = (repo.path / "races/mined").glob("make*.yaml")
    assert yaml.safe_load(file.read_text())["checks"] == {"test:a": checks["test:a"]}


@thorough
def test_a_go_test_that_is_added_to_a_file_runs(repo, monkeypatch):
    use(monkeypatch, "go")
    code = "package calc\n\nfunc Add(a, b int) int {{ return a {} b }}\n"
    old = GO_HEAD + "func TestNothing(t *testing.T) {}\n"
    new = old + 'func TestSum(t *testing.T) { if Add(2, 3) != 5 { t.Fatal("sum") } }\n'
    repo.commit({"go.mod": "module calc\n\ngo 1.19\n", "calc.go": code.format("-"), "calc_test.go": old})
    repo.commit({"calc.go": code.format("+"), "calc_test.go": new}, MESSAGE)
    assert mine(repo) == {}


@thorough
def test_a_commit_from_before_go_had_modules_makes_a_task(repo, monkeypatch):
    use(monkeypatch, "go")
    code = "package calc\n\nfunc Add(a, b int) int {{ return a {} b }}\n"
    test = 'package calc_test\n\nimport ("testing"; "example.com/calc")\n'
    test += "func TestSum(t *testing.T) { if calc.Add(2, 3) != 5 { t.Fatalf(t.Name()) } }\n"
    repo.commit({"calc.go": code.format("-")})
    repo.commit({"calc.go": code.format("+"), "calc_test.go": test}, MESSAGE)
    module = "module example.com/calc/v2\n\ngo 1.19\n"
    repo.commit({"go.mod": module, "calc_test.go": test.replace("/calc", "/calc/v2")})
    assert mine(repo) == {}


@contextmanager
def database(address):
    """A server that notes in `.clients` how many were connected whenever one more came."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            connected.add(self)
            server.clients.append(len(connected))
            self.request.recv(1)
            connected.remove(self)

    connected = set()
    kind = (
        socketserver.ThreadingUnixStreamServer
        if isinstance(address, str)
        else socketserver.ThreadingTCPServer
    )
    with kind(address, Handler) as server:
        server.clients = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def client(server):
    """Python code that uses the server for a moment."""
    family = server.address_family.name
    connect = f"s = socket.socket(socket.{family}); s.connect({server.server_address!r})"
    return f"import socket, time; {connect}; time.sleep(0.3); s.send(b'.'); s.recv(1)\n"


@thorough
@pytest.mark.parametrize("key", ["network", "expose"])
def test_only_the_server_that_the_tests_use_is_opened_to_sealed_agents(repo, key):
    need_a_sandbox()
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        address = ("127.0.0.1", 0) if key == "network" else str(Path(folder, "db.sock"))
        with database(address) as used, database(("127.0.0.1", 0)) as unused:
            history(repo, {"pyproject.toml": "", "README": str(unused.server_address)}, client(used))
            entry = address if key == "expose" else "{}:{}".format(*used.server_address)
            assert mine(repo) == {key: [entry]}
            agent = {
                "name": "a",
                "command": "python -c 'import calc' && perl -pi -e 's/a - b/a + b/' calc.py",
            }
            repo.write({"races/_defaults.yaml": json.dumps({"agents": [agent], "seal": True})})
            repo.pytest("races").assert_outcomes(passed=1)
    assert (repo.run.races[0].attempts[0].solved, unused.clients) == (True, [])


@thorough
def test_no_two_agents_checks_or_workers_use_a_database_at_once(repo):
    with database(("127.0.0.1", 0)) as server:
        repo.commit({"use.py": client(server)})
        uses = f"{sys.executable} use.py"
        agents = dict.fromkeys("ab", f"{uses}; echo 42 > answer")
        network = ["{}:{}".format(*server.server_address)]
        for file in ("one", "two"):
            repo.task(agents, file=file, network=network, seal=False, checks={"t": f"{uses}; grep 42 answer"})
        repo.pytest("races", "-n2", "--pairmark-parallel-checks").assert_outcomes(passed=2)
    assert (len(server.clients) >= 8, max(server.clients)) == (True, 1)
