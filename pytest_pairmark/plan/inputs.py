"""Fixing a task's files when the run starts, because people go on working while a batch runs."""

import os
import shutil
import tempfile
from functools import cached_property
from pathlib import Path

from ..errors import PairmarkError
from ..model import Agent, Task
from ..process import watcher
from ..store import Store
from ..tasks.fingerprint import content_digest, scripts_of
from .todays_instructions import TodaysInstructions


class InputCopies:
    """Copies of hidden tests, solutions, stored patches, instructions and `files`, until this process ends.

    They lie in `.pairmark`, because an agent comes across the temporary folder far sooner.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._copies: dict[Path, Path] = {}
        self._instructions: dict[Path, TodaysInstructions] = {}

    def freeze(self, task: Task) -> Task:
        """The task, reading from copies."""
        if task.repo not in self._instructions:
            self._instructions[task.repo] = TodaysInstructions(task.repo)
        task = self._instructions[task.repo].given_to(task)
        agents = [self._freeze_agent(agent) for agent in task.agents]
        copies = {file: self._copy(file) for file in (task.solution, *task.instructions.values()) if file}
        for agent in agents:
            copies |= agent.copies
        return task.but(
            agents=agents,
            copies=copies,
            hidden_copies={path: self._copy(file) for path, file in task.hidden_files().items()},
            script_digests={script: content_digest(script) for script in scripts_of(task) if script},
        )

    def _freeze_agent(self, agent: Agent) -> Agent:
        files = filter(None, [agent.patch, *agent.files.values()])
        return agent.but(copies={file: self._copy(file) for file in files})

    def _copy(self, file: Path) -> Path:
        if file not in self._copies:
            # With no suffix, no test runner or linter in the checkout takes the copy for code.
            copy = self._folder / str(len(self._copies))
            if file.suffix in (".diff", ".patch"):  # messages name a patch
                copy.mkdir()
                copy /= file.name
            shutil.copy2(file, copy, follow_symlinks=file.is_file())
            self._copies[file] = copy
        return self._copies[file]

    @cached_property
    def _folder(self) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self._store.make("inputs")))
        watcher.delete_at_exit(folder)
        return folder


def refuse_changed_inputs(task: Task) -> None:
    """Raise PairmarkError if a copy is gone or a `./script`, which must run in place, has changed."""
    for script, digest in task.script_digests.items():
        if content_digest(script) != digest:
            raise PairmarkError(
                f"{os.path.normpath(script)} has changed since the run started: "
                "resume the run when it is as you want it"
            )
    for copy in (*task.copies.values(), *task.hidden_files().values()):
        if not os.path.lexists(copy):
            raise PairmarkError(f"{copy.parent} was deleted while the run was under way: start it again")
