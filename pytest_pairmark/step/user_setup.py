"""What the user's own settings and instruction files make of an entry's CLI. Spends nothing."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

from ..agents import CLIS
from ..agents.credentials import cli_environment
from ..agents.repo_settings import settings_for
from ..agents.setup import Setup
from ..errors import PairmarkError
from ..model import Agent, Task, UserSetup
from ..tasks.fingerprint import digest
from ..workspace.paths import clear
from ..workspace.scratch import scratch_folder


class UserSetups:
    """Reads each setup once for all the tasks of a run."""

    def __init__(self, *, ask_clis: bool) -> None:
        self._ask_clis = ask_clis
        self._known: dict[Hashable, UserSetup | None] = {}

    def of(self, agent: Agent, task: Task) -> UserSetup | None:
        if agent.cli not in CLIS:
            return None
        entry = agent.model_dump_json(include={"cli", "model", "effort", "args", "env"})
        key = (entry, task.workdir, frozenset(settings_for(agent, task).items()))
        if key not in self._known:
            self._known[key] = read_user_setup(agent, task, ask_cli=self._ask_clis)
        return self._known[key]


def read_user_setup(agent: Agent, task: Task, *, ask_cli: bool) -> UserSetup | None:
    """The setup as it is now. With `ask_cli`, the CLI is started to tell its model.

    None for an entry that is no CLI, or whose settings cannot be read: the check of its login says why.
    """
    if agent.cli not in CLIS:
        return None
    try:
        with _as_in_a_tree(agent, task) as setup:
            # The entry's own `effort` overrides the user's.
            influences = [
                each for each in setup.influences() if not (agent.effort and "effort" in each.name.lower())
            ]
            named, resolved = setup.named_model(), setup.resolved_model() if ask_cli else None
    except (PairmarkError, FileNotFoundError):
        return None
    values = defaultdict(list)
    for each in influences:
        values[each.name].append(each.value)
    times = [file.stat().st_mtime for each in influences for file in each.files if file.is_file()]
    return UserSetup(
        named_model=named,
        resolved_model=resolved,
        parts={name: digest(value) for name, value in values.items()},
        changed=datetime.fromtimestamp(max(times), UTC) if times else None,
    )


def setup_for_call(agent: Agent, task: Task, planned: UserSetup | None) -> UserSetup | None:
    """The setup as a call finds it. People go on changing their settings while a batch runs."""
    now = read_user_setup(agent, task, ask_cli=False)
    if now and planned and now.named_model == planned.named_model:
        return now.but(resolved_model=planned.resolved_model)
    return now


@contextmanager
def _as_in_a_tree(agent: Agent, task: Task) -> Iterator[Setup]:
    """The CLI's setup in a scratch folder that has the repo's settings."""
    with scratch_folder() as top:
        for path, content in settings_for(agent, task).items():
            clear(top, path).write_bytes(content)
        folder = top / task.workdir
        folder.mkdir(parents=True, exist_ok=True)
        yield replace(CLIS[agent.cli or ""].setup.of(agent, folder), env=cli_environment(agent, folder))
