"""When two contestants, attempts or grades are the same. Resuming, reuse and pooled standings rest on it.

Runs store these digests. Changing what goes into a contestant or an attempt makes users pay again.
"""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ..agents import CLIS
from ..model import Agent, Attempt, Record, Task, UserSetup
from ..model.task import Affects
from ..process.secrets import secrets_in_text
from ..step import preflight, sealing
from ..step.hooks import Hooks
from ..step.redactor import MASK
from ..step.user_setup import UserSetups
from ..tasks.commands import script_of
from ..tasks.fingerprint import content_digest, digest, keys_affecting
from ..tasks.lineup import SOLUTION
from ..text import one_line
from ..workspace.paths import inside

# A contestant's digest depends on this pattern, so it does not follow what else counts as a secret.
_KEY_NAME = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
# The code that decides a grade, from the top of the package.
_GRADING_CODE = (
    *("grading/**/*", "runners/**/*", "checks/*", "proving/proof.py", "proving/trial.py", "race/grade.py"),
    *("race/prepare.py", "race/reference.py", "race/race.py", "syntax/*", "ecosystems/**/*"),
    *("environments/*", "workspace/dependencies.py", "workspace/relocate.py"),
    *("sandbox/**/*", "step/trees.py", "step/sealing*.py", "step/withheld.py"),
    *("step/builtin.py", "workspace/overlay.py", "workspace/patch.py"),
    *("model/checks.py", "process/environment.py", "process/secrets.py"),
)


class Contestant(Record):
    """An entry of `agents` or `judges`, as one task gives it."""

    name: str
    identity: str  # of the entry, whatever its name
    in_this_task: str  # of what only this entry gets here: its seal, or the task's solution
    unguarded: bool = False  # only then may its attempts that could read the answer be reused
    description: str  # in words, for a warning
    user_setup: UserSetup | None = None  # of a CLI. `plan/staleness.py` holds stored attempts to it
    facts: dict[str, Any] = {}  # what `identity` digests, of a CLI with no `model`

    def as_released(self, cli_version: str | None) -> "Contestant":
        """The contestant as the first release knew it, which took a CLI's version for its default model."""
        return self.but(identity=_with_cli_version(self.facts, cli_version)) if self.facts else self

    def attempt(self, conditions: str, repeat: int) -> str:
        return digest([self.identity, self.in_this_task, conditions, repeat])


class TaskIdentity(Record):
    """All that is known of a task's identities before its brief and its base are."""

    contestants: dict[str, Contestant]  # by name
    judges: dict[str, Contestant]
    given: str  # what every attempt gets, beside the brief and the base
    grader: str
    judged_by: str
    instructions: dict[str, str] = {}  # a digest of each of today's files that lies over the base, by path

    def conditions(self, brief: str, base_content: str) -> str:
        """A digest of all that the rivals in a race share."""
        laid = [self.instructions] if self.instructions else []
        return digest([self.given, brief, base_content, *laid])

    def attempt(self, name: str, conditions: str, repeat: int) -> str:
        return self.contestants[name].attempt(conditions, repeat)


@dataclass
class Identifier:
    """Works out identities when a run starts, reading each carried file once."""

    setups: UserSetups
    _carried: dict[tuple[Path, str], str] = field(default_factory=dict)

    def identify(self, task: Task, hooks: Hooks) -> TaskIdentity:
        task = task.but(pass_env=sorted(task.pass_env))  # their order changes nothing
        judges = {judge.name: _judge(judge, task) for judge in task.judges}
        return TaskIdentity(
            contestants={
                agent.name: _contestant(agent, task).but(user_setup=self.setups.of(agent, task))
                for agent in task.agents
            },
            instructions=_instructions(task),
            judges=judges,
            given=self._given(task, hooks),
            grader=_grader(task, hooks),
            judged_by=digest(
                [[each.identity for each in judges.values()], hooks.module_files("judge", "verdict")]
            ),
        )

    def _given(self, task: Task, hooks: Hooks) -> str:
        keys = keys_affecting(
            task,
            Affects.ATTEMPT,
            setup=[_command(command, task) for command in task.setup],
            carry={pattern: self._carried_content(task.repo, pattern) for pattern in task.carry},
            timeouts=float(task.timeouts.agent),
        )
        keys["time limit"] = keys.pop("timeouts")  # its name in stored digests
        return digest(keys | {"prepare": hooks.function_sources("prepare")})

    def _carried_content(self, repo: Path, pattern: str) -> str:
        if (repo, pattern) not in self._carried:
            matches = [repo / pattern] if (repo / pattern).exists() else repo.glob(pattern)
            files = [file for match in matches for file in (match, *match.rglob("*")) if file.is_file()]
            contents = {path: file_digest(repo / path) for path in inside(repo, files)}
            self._carried[repo, pattern] = digest(contents)
        return self._carried[repo, pattern]


def file_digest(path: Path) -> str:
    """The SHA-256 of a file of any size."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _contestant(entry: Agent, task: Task) -> Contestant:
    facts = _entry_facts(entry, entry.command and _command(entry.command, task))
    in_this_task: dict[str, object] = {}
    if entry.name == SOLUTION:  # one contestant, although each task has its own
        in_this_task["patch"] = facts.pop("patch")
    if sealing.is_sealed(task, entry):
        network, expose = sorted(task.network), sorted(map(str, task.expose))
        in_this_task["seal"] = [*keys_affecting(task, Affects.SEAL, network=network, expose=expose).values()]
    return Contestant(
        name=entry.name,
        identity=digest(facts),
        in_this_task=digest(in_this_task),
        unguarded=sealing.is_unguarded(task, entry),
        description=_description(entry, task),
        facts=json.loads(json.dumps(facts, default=content_digest)) if _has_default_model(entry) else {},
    )


def _judge(entry: Agent, task: Task) -> Contestant:
    """Nothing holds a judge's stored answers to its model, so its CLI's version stands for the default."""
    health = preflight.health(entry)
    return _contestant(entry, task).as_released(health.version if health else None)


def _has_default_model(entry: Agent) -> bool:
    return entry.cli in CLIS and entry.model is None


def _with_cli_version(facts: Mapping[str, object], version: str | None) -> str:
    return digest({**facts, "cli version": version})


def plain_contestant(attempt: Attempt) -> str | None:
    """Today's digest for a release's attempt of an entry that was only a CLI, and at most an `effort`."""
    facts = _entry_facts(Agent(name="", cli=attempt.cli, effort=attempt.effort), command=None)
    return digest(facts) if _with_cli_version(facts, attempt.version) == attempt.contestant else None


def _instructions(task: Task) -> dict[str, str]:
    """Those of today's files that some entry gets, because it has no file of its own in their place."""
    readers = [agent for agent in task.agents if not agent.patch]
    return {
        path: digest(file and task.copy_of(file))
        for path, file in task.instructions.items()
        if any(path not in agent.files and path not in agent.imports for agent in readers)
    }


def _entry_facts(entry: Agent, command: str | None) -> dict[str, object]:
    facts: dict[str, object] = {
        **entry.model_dump(exclude={"name", "price"}, exclude_defaults=True),  # a new key counts where set
        **entry.model_dump(include={"cli", "model", "effort", "args", "version"}),
        "kind": entry.kind,
        "env": {name: _without_secret(name, value) for name, value in entry.env.items()},
        "files": {path: file and entry.copy_of(file) for path, file in entry.files.items()},
        "command": command,
        "patch": entry.patch and entry.copy_of(entry.patch),
    }
    if entry.kind == "hook":
        facts["name"] = entry.name  # a hook has nothing else to tell its entries apart by
    if entry.imports:
        facts["imports"] = entry.imports
    return facts


def _without_secret(name: str, value: str | None) -> str | None:
    """The value, or a placeholder for a secret: a new key for the same account makes no new contestant."""
    return "a secret" if value and _KEY_NAME.search(name) else value


def _command(command: str, task: Task) -> str:
    """The command, with the content of its `./script` in place of the script's path."""
    script = script_of(command, task.path.parent)
    if script is None:
        return command
    content = task.script_digests.get(script) or digest(script)
    return content + _after_script(command, script, task)


def _after_script(command: str, script: Path, task: Task) -> str:
    """All of a command that follows the name of its script."""
    return command.partition(shlex.quote(os.path.relpath(script, task.path.parent)))[2]


@cache
def grading_code(package: Path) -> str:
    """A digest of the source that grades. A change to it regrades stored attempts, whatever the version."""
    files = [file for pattern in _GRADING_CODE for file in package.glob(pattern)]
    sources = [file for file in files if file.suffix in (".py", ".cjs", ".sh", ".rb")]
    return digest({file.relative_to(package).as_posix(): file for file in sources})


def _grader(task: Task, hooks: Hooks) -> str:
    checks = [check.but(run=_command(check.run, task)).model_dump() for check in task.checks or ()]
    keys = keys_affecting(
        task,
        Affects.GRADE,
        checks="detected" if task.checks is None else checks,
        timeouts=float(task.timeouts.check),
        hidden=task.hidden_files(),
        solution=task.solution and task.copy_of(task.solution),  # tests that it fails are excused
    )
    keys["time limit"] = keys.pop("timeouts")
    code = grading_code(Path(__file__).parents[1])
    return digest(keys | {"code": code, "hooks": hooks.module_files("checks", "check", "flags")})


def _without_keys(text: str) -> str:
    for secret in sorted(secrets_in_text(text), key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


def _description(entry: Agent, task: Task) -> str:
    script = entry.command and script_of(entry.command, task.path.parent)
    command = entry.command
    if command and script:
        command = os.path.relpath(script, task.repo) + _after_script(command, script, task)
    keys = {
        "cli": entry.cli,
        "model": entry.model,
        "effort": entry.effort,
        "args": " ".join(entry.args),
        "env": ", ".join(entry.env),
        "files": ", ".join(entry.files),
        "command": command,
        "patch": entry.patch and entry.patch.name,
        "version": entry.version,
    }
    return (
        ", ".join(f"{key}: {one_line(_without_keys(value), 80)}" for key, value in keys.items() if value)
        or "a hook"
    )
