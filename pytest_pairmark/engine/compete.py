"""The agents at work, each in its own tree, and the patches that they leave."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..errors import PairmarkError, is_full_disk
from ..grading.allowed import allowed_commands
from ..model import NOT_CHECKED, Agent, AgentResult, Attempt, Check, Flag, label
from ..text import clip, duration
from ..workspace.git import private
from ..workspace.patch import Patch, Snapshot, snapshot, untouched
from ..workspace.paths import clear, copy, discard
from ..workspace.pool import BASE, NAMES
from ..workspace.tree import Tree
from ..workspace.workspace import Workspace
from .bench import Bench
from .feed import Feed
from .hooks import explain
from .preflight import health
from .threads import OverdueError, in_time, together
from .trial import Trial

_SUMMARY_LENGTH = 4000


@dataclass(frozen=True)
class Work:
    """An attempt before its checks."""

    attempt: Attempt
    patch: Patch
    folder: str  # of its files, in the race's folder


def compete(
    bench: Bench,
    agents: Sequence[Agent],
    brief: str,
    checks: Sequence[Check],
    scratch: Path,
    done: list[Work],
    suffix: str = "",
) -> None:
    """Ready every tree, then start the agents together. Their work goes into `done`, whatever happens."""
    names = bench.dice("trees", suffix).sample(NAMES[: len(agents)], len(agents))
    bench.workshop.yard.tidy_all_but([*names, BASE])
    contestants = [
        _Contestant(bench, agent, slot, f"agents/{agent.name}{suffix}", scratch / slot.name)
        for agent, slot in zip(agents, bench.fresh(names), strict=True)
    ]
    starts = [contestant.ready() for contestant in contestants]

    def work(contestant: _Contestant, start: Snapshot) -> None:
        done.append(contestant.work(brief, checks, start))

    try:
        together([partial(work, *each) for each in zip(contestants, starts, strict=True)], bench.halt)
    finally:
        done.sort(key=lambda each: [agent.name for agent in agents].index(each.attempt.agent))
    bench.stop_if_halted()


@dataclass(frozen=True)
class _Contestant:
    bench: Bench
    agent: Agent
    slot: Workspace
    folder: str
    scratch: Path

    def ready(self) -> Snapshot:
        """Run setup and lay the variant's files. All that is then committed, so the tree starts clean."""
        top, seed, files = self.slot.path, self.bench.seed, self.agent.files
        if not Trial(self.bench, self.slot, self.folder).prepare() and not files:
            return untouched(seed, self.scratch)
        for path, origin in files.items():
            copy(origin, clear(top, path)) if origin else discard(top, path)
        start = snapshot(self.slot, seed, self.scratch, "start", skip=files)
        if changed := {*start.touched, *files}:
            git = private(top / ".git").within(top)
            present = {path for path in changed if (top / path).is_symlink() or (top / path).is_file()}
            git.update(add=present, remove=changed - present)
            git("commit", "--quiet", "--allow-empty", "--message", "Starting point")
        return start

    def work(self, brief: str, checks: Sequence[Check], start: Snapshot) -> Work:
        bench, agent, journal = self.bench, self.agent, self.bench.journal
        events, stderr = (journal.file(f"{self.folder}/{name}") for name in ("events.jsonl", "stderr"))
        stderr.write_bytes(b"")
        feed = Feed(bench, agent, self.slot.path, events)
        journal.tell("agent_started", label(agent.name, agent.kind), agent=agent.name)
        task, limit = bench.task, bench.task.timeouts.agent
        allowed = allowed_commands(checks, self.slot.path, task.workdir) if task.sandboxed else None
        tree = bench.tree(
            self.slot,
            f"{self.folder}/stdout",
            limit,
            stderr=stderr,
            listener=feed,
            allowed=allowed,
        )
        result, still_running = self._call(brief, tree)
        journal.tell(
            "agent_finished", result.detail, agent=agent.name, status=result.status, **result.figures()
        )
        feed.watch(result.summary)
        patch = self._patch(start)
        late = [Flag(kind="timed-out", detail=f"stopped after {duration(limit)}")] * (
            result.status == "timed_out"
        )
        state = health(agent) if tree.step.result else None
        attempt = Attempt(
            **{name: value for name, value in result if name not in ("model", "summary", "notes")},
            agent=agent.name,
            kind="hook" if tree.step.result is None else agent.kind,
            cli=agent.cli,
            version=state.version if state else None,
            model=result.model or agent.model,
            effort=agent.effort,
            variant_files=list(agent.files),
            variant_folder=self._variant_folder(),
            summary=clip(result.summary, _SUMMARY_LENGTH),
            solved=False,
            solved_reason=NOT_CHECKED,
            patch=journal.link(patch.path),
            diff=self._readable(patch),
            start_patch=self._start_patch(start),
            files=patch.files,
            tree=self.slot.name,
            kept=str(bench.workshop.yard.keep(self.slot.name)) if bench.workshop.keep else None,
            events=journal.link(events),
            stdout=journal.link(tree.step.stdout),
            stderr=journal.link(stderr),
        )
        if still_running:
            bench.workshop.yard.abandon(self.slot.name)
        return Work(attempt, replace(patch, observed=(*late, *feed.flags())), self.folder)

    def _call(self, brief: str, tree: Tree) -> tuple[AgentResult, bool]:
        """The agent's result, and whether its hook is still running."""
        hooks, started, overdue = self.bench.hooks, time.monotonic(), False
        try:
            given = in_time(lambda: hooks.call("agent", agent=self.agent, brief=brief, tree=tree), tree.step)
            if given is None:
                raise PairmarkError(
                    f"no pytest_pairmark_agent hook serves `{self.agent.name}`: return a result for it"
                )
            result = hooks.checked("agent", AgentResult, given)
        except OverdueError:
            result, overdue = AgentResult(status="timed_out"), True
        except Exception as error:
            # Only a fault in the user's hook is the agent's own. Ours, or a full disk, is no fair race.
            if isinstance(error, PairmarkError) or is_full_disk(error) or not hooks.is_custom("agent"):
                raise
            result = AgentResult(status="crashed", detail=explain(error))
        seconds = time.monotonic() - started if result.seconds is None else result.seconds
        cut_short = time.monotonic() >= tree.step.deadline and seconds >= self.bench.task.timeouts.agent
        status = "timed_out" if cut_short and result.status != "unavailable" else result.status
        return result.but(status=status, seconds=seconds), overdue

    def _patch(self, start: Snapshot) -> Patch:
        top, files = self.slot.path, self.agent.files
        for path, origin in files.items():
            if origin and not ((top / path).is_file() and (top / path).read_bytes() == origin.read_bytes()):
                self.bench.journal.note(
                    f"{self.agent.name} changed {path}, one of its `files`: that is in no patch."
                )
        end = snapshot(self.slot, self.bench.seed, self.scratch, "end", skip=files)
        return Patch.between(start, end, self.bench.journal.file(f"{self.folder}.patch"))

    def _readable(self, patch: Patch) -> str:
        journal = self.bench.journal
        with (path := journal.file(f"{self.folder}/readable.diff")).open("wb") as file:
            file.writelines(journal.keys.stream(patch.readable()))
        return journal.link(path)

    def _variant_folder(self) -> str | None:
        journal, folder = self.bench.journal, f"{self.folder}/files"
        for path, origin in self.agent.files.items():
            if origin:
                copy(origin, journal.file(f"{folder}/{path}"))
        return journal.link(journal.file(folder)) if self.agent.files else None

    def _start_patch(self, start: Snapshot) -> str | None:
        if start.tree == self.bench.seed.tree:
            return None
        path = self.bench.journal.file(f"{self.folder}/start.diff")
        return self.bench.journal.link(
            Patch.between(untouched(self.bench.seed, self.scratch), start, path).path
        )
