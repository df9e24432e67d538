"""From collected tasks to the plan: inputs are fixed and identities worked out before anything is spent."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pytest

from ..agents import CLIS
from ..model import Agent, Race, Task
from ..plan.bases import BaseRequest
from ..plan.coordinator import PlannedRace
from ..plan.identity import Identifier
from ..plan.inputs import InputCopies
from ..plan.instructions import not_under_test
from ..run.worker import Worker
from ..step import preflight, sealing
from ..step.hooks import Hooks, explain
from ..step.preflight import uncosted
from ..step.redactor import Redactor
from ..step.user_setup import UserSetups
from ..store import Store
from ..tasks.commands import script_of
from ..tasks.fingerprint import digest, race_fingerprint, task_fingerprint, task_parts
from ..text import some


class Planner:
    def __init__(self, home: Path, worker: Worker) -> None:
        self._home = home
        self._worker = worker
        self._outputs = [(home / path).resolve() for path in worker.options.outputs.values()]
        self._copies = InputCopies(Store(home))
        # Only reuse and a cap on cost need to know a model before its first call.
        self._needs_models = worker.options.may_reuse or worker.options.max_cost is not None
        self._setups = UserSetups(ask_clis=self._needs_models)
        self._identifier = Identifier(self._setups)

    def outline(self, task: Task) -> PlannedRace:
        """What collection can tell of a task's races. It reads the task's files and writes nothing."""
        race = Race(
            id="",
            task=task.name,
            repeats=task.repeat,
            expect=task.expect,
            prompt=Redactor(task).text(task.prompt),
            task_file=os.path.relpath(task.path.resolve(), self._home),
            workdir=task.workdir,
            sandboxed=task.sandboxed,
            task_fingerprint=task_fingerprint(task),
            task_parts=task_parts(task),
            fingerprint=race_fingerprint(task),
            notes=task.notes,
        )
        return PlannedRace(
            race=race,
            base=BaseRequest.of(task, self._home, self._outputs),
            accounts={agent.name: self._account(agent, task) for agent in task.agents},
            judge_accounts={judge.name: self._account(judge, task) for judge in task.judges},
            judges=len(task.judges) if len(task.agents) > 1 else 0,
            uncosted=[],
            patches=[agent.name for agent in task.agents if agent.patch],
        )

    def fix(self, task: Task, outline: PlannedRace, hooks: Hooks) -> tuple[Task, PlannedRace]:
        """The task with its inputs fixed, and its plan. A fault is kept for the race to report."""
        try:
            task = self._copies.freeze(task)
            self._worker.pool.environment.fix_carried(task)
            identity = self._identifier.identify(task, hooks)
        except Exception as error:
            return task, outline.but(problem=explain(error))
        return task, outline.but(
            race=outline.race.but(judged_by=identity.judged_by, instructions=identity.instructions),
            identity=identity,
            brief=_brief(task, hooks) if self._worker.options.may_reuse else None,
            uncosted=uncosted(task, self._setups) if self._needs_models else [],
            unsealable=_unsealable(task, hooks),
        )

    def _account(self, agent: Agent, task: Task) -> str:
        """A key that is equal for entries that share a login, and so its usage limit."""
        if agent.cli in CLIS:
            return digest([agent.cli, CLIS[agent.cli].login_choices(agent)])
        command = agent.command
        script = command and script_of(command, task.path.parent)
        if command and script:
            command = os.path.relpath(script, self._home) + command.partition(script.name)[2]
        return digest([agent.name, agent.cli, agent.model, agent.env, command])


def notices(tasks: Sequence[Task], planned: Iterable[PlannedRace]) -> list[str]:
    """What the header must say before anything is spent, each once."""
    found = []
    for task in tasks:
        found += [*task.notes, *preflight.notices(task), *sealing.notices(task)]
    return list(dict.fromkeys([*found, *not_under_test(tasks), *_shared_names(planned)]))


def _unsealable(task: Task, hooks: Hooks) -> dict[str, str]:
    if "agents" in hooks.replaced_roles():
        return {}  # a hook may stand in for the CLI
    problems = {agent.name: sealing.why_not_confined(task, agent) for agent in task.agents}
    return {name: problem for name, problem in problems.items() if problem}


def _brief(task: Task, hooks: Hooks) -> str | None:
    """None if the hook fails or skips. The race then asks again, and reports that."""
    try:
        return hooks.one("brief", str, task=task)
    except (Exception, pytest.skip.Exception, pytest.fail.Exception):
        return None


def _shared_names(planned: Iterable[PlannedRace]) -> Iterator[str]:
    """A warning for each name that stands for different contestants."""
    by_name: dict[str, dict[str, str]] = defaultdict(dict)
    for each in planned:
        for contestant in each.identity.contestants.values() if each.identity else ():
            where = f"({contestant.description}) in {each.race.task}"
            by_name[contestant.name].setdefault(contestant.identity, where)
    for name, entries in by_name.items():
        if len(entries) > 1:
            yield (
                f"warning: `{name}` is {len(entries)} different contestants, whose results this run pools: "
                f"{some(entries.values(), 2)}. Give each its own `name`"
            )
