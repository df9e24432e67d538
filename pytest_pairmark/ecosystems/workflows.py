"""What a project's CI workflows and Makefile say about running its tests."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ..runners.calls import Place, find_calls
from ..runners.protocol import Read
from ..runners.shell import simple_commands, words_of
from ..text import read_text
from .files import dig

# A tree's environment is on the PATH already, and these would install into it first.
_ENVIRONMENT_RUNNER = re.compile(r"^(uv|poetry|pdm|pipenv) run( --(frozen|locked|no-sync))* (?!-)")
_TEST_COMMAND = re.compile(
    r"((ba)?sh |python3? |\./)\S*test|(tox|nox)\b"
    r"|(make|just|npm|pnpm|yarn|bun)( run)? test(s|[:_-]unit)?( |$)"
)
_NOT_FOR_A_TREE = re.compile(r"\$\{\{|\b(docker|sudo|ssh|playwright|cypress)\b|e2e")
# CI's servers are not the user's, and the same address may lead to data that tests would wipe.
_CONNECTION = re.compile(r"(^|_)(DB|DATABASE|HOST|PORT|URL|URI|DSN|POSTGRES|MYSQL|REDIS|MONGO\w*)(_|$)|^PG")


class Line(NamedTuple):
    """One command of a CI job."""

    folder: str  # from the top of the repo
    command: str
    variables: dict[str, str]


def commands_in_ci(top: Path, folder: str, read: Read) -> list[str]:
    """The commands with which CI runs tests in this folder, each after the plain variables that it gets."""
    found = []
    for line in _lines(top):
        command = _ENVIRONMENT_RUNNER.sub("", line.command)
        if line.folder != folder or _NOT_FOR_A_TREE.search(command):
            continue
        if _TEST_COMMAND.match(command) or any(find_calls(command, Place(folder), read)):
            variables = [
                f"{name}={shlex.quote(value)}"
                for name, value in line.variables.items()
                if name.isidentifier() and "$" not in value and not _CONNECTION.search(name)
            ]
            found.append(" ".join([*variables, command]))
    return list(dict.fromkeys(found))


def folders_made(top: Path, folders: list[str]) -> list[str]:
    """The folders of the repo that CI, or the Makefile in one of these folders, makes with `mkdir`."""
    commands = [(line.folder, line.command) for line in _lines(top)]
    for folder in folders:
        recipes = re.findall(r"(?m)^\t[@-]*(.*)", read_text(top / folder / "Makefile"))
        commands += [(folder, command) for recipe in recipes for command in simple_commands(recipe)]
    made = [
        posixpath.normpath(f"{folder}/{word}")
        for folder, command in commands
        if command.startswith("mkdir ")
        for word in words_of(command)[1:]
        if re.fullmatch(r"[\w.][\w./-]*", word)
    ]
    return sorted({path for path in made if not path.startswith("..")})


def _lines(top: Path) -> Iterator[Line]:
    for file in [*sorted(top.glob(".github/workflows/*.y*ml")), top / ".gitlab-ci.yml"]:
        # It is not for us to judge a workflow, so one of another shape is passed over.
        with suppress(yaml.YAMLError, AttributeError, TypeError, RecursionError):
            document = yaml.load(read_text(file), yaml.BaseLoader)
            steps = _gitlab_steps(document) if file.parent == top else _github_steps(document)
            for folder, script, variables in steps:
                texts = {name: value for name, value in variables.items() if isinstance(value, str)}
                yield from _lines_of(script, posixpath.normpath(folder), texts)


def _github_steps(workflow: Any) -> Iterator[tuple[str, str, Any]]:
    key = "defaults.run.working-directory"
    for job in workflow.get("jobs", {}).values():
        for step in job.get("steps", ()):
            folder = step.get("working-directory") or dig(job, key) or dig(workflow, key) or "."
            yield (
                folder,
                step.get("run", ""),
                workflow.get("env", {}) | job.get("env", {}) | step.get("env", {}),
            )


def _gitlab_steps(pipeline: Any) -> Iterator[tuple[str, str, Any]]:
    for job in pipeline.values():
        if isinstance(job, dict) and isinstance(job.get("script"), list):
            script = "\n".join([*job.get("before_script", ()), *job["script"]])
            yield ".", script, pipeline.get("variables", {}) | job.get("variables", {})


def _lines_of(script: str, folder: str, variables: dict[str, str]) -> Iterator[Line]:
    for command in simple_commands(re.sub(r"(?m)^\s*#.*", "", script)):
        words = words_of(command)
        if len(words) == 2 and words[0] == "cd":
            folder = posixpath.normpath(f"{folder}/{words[1]}")
        else:
            yield Line(folder, command, variables)
