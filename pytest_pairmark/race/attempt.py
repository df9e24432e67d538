"""AttemptSpec → Submission: the agents at work, each in its own tree. This is the step that costs money."""

import filecmp
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from ..agents import CLIS
from ..agents.models import with_estimated_cost
from ..ecosystems.checks import allowed_commands
from ..errors import PairmarkError
from ..model import AgentResult, Attempt, Check, Flag, Task, label
from ..plan.identity import file_digest
from ..process import watcher
from ..step import preflight, sealing
from ..step.hooks import Hooks, has_setup
from ..step.recorder import Recorder
from ..step.services import services_of
from ..step.threads import together
from ..step.trees import TaskTrees
from ..step.user_setup import setup_for_call
from ..step.withheld import excused_by_seal, texts_of
from ..text import clip, duration
from ..workspace.base import OBJECTS
from ..workspace.git import GitError, private
from ..workspace.patch import Patch
from ..workspace.paths import clear, copy, discard
from ..workspace.pool import BASE
from ..workspace.snapshot import Snapshot, snapshot, untouched
from ..workspace.tree import Tree
from ..workspace.workspace import Workspace
from .calls import AgentCall, call_agent
from .feed import Feed
from .permits import Permits, Tries
from .prepare import RefusedRaceError
from .spec import AttemptSpec, Submission

_SUMMARY_LENGTH = 4000


@dataclass(frozen=True)
class AgentRunner:
    task: Task
    trees: TaskTrees
    hooks: Hooks
    recorder: Recorder
    scratch: Path  # for the git objects of the patches, which are readable as long as it lasts
    permits: Permits
    keep_trees: bool = False

    def run(
        self, specs: Sequence[AttemptSpec], checks: Sequence[Check], submit: Callable[[Submission], None]
    ) -> list[Submission]:
        """Get a submission for each spec. Each try calls `submit` as it ends, in its own thread.

        An attempt that a usage limit or an outage cut off is made again from the start, without its rivals.
        """
        by_name = {spec.agent.name: spec for spec in specs}
        self.permits.refuse_spending()
        if refusal := self.permits.wait_for("agent", list(by_name)):
            raise RefusedRaceError(refusal)
        ended: dict[str, Submission] = {}
        tries = Tries(self.permits)
        while specs:
            latest = {each.attempt.agent: each for each in self._try(specs, checks, submit)}
            ended |= latest
            again = tries.to_repeat({name: each.attempt for name, each in latest.items()})
            specs = self._cleared_for_another_try([by_name[name] for name in again])
        return list(ended.values())

    def _cleared_for_another_try(self, specs: list[AttemptSpec]) -> list[AttemptSpec]:
        """Wait until these agents may be called again. Return none if a usage limit lasts too long."""
        if not specs:
            return []
        refusal = self.permits.wait_for("agent", [spec.agent.name for spec in specs], again=True)
        if refusal and refusal.reason == "agent_unavailable":
            return []
        if refusal:
            raise RefusedRaceError(refusal)
        for spec in specs:
            discard(self.scratch, spec.folder)
            discard(self.recorder.file(spec.folder), "files")
        return specs

    def _try(
        self, specs: Sequence[AttemptSpec], checks: Sequence[Check], submit: Callable[[Submission], None]
    ) -> list[Submission]:
        """Make every tree ready, then start the agents."""
        names = [spec.tree for spec in specs]
        self.trees.pool.tidy_all_but([*names, BASE])
        workspaces = self.trees.for_agents(names)
        unready: list[Callable[[], Submission]] = []
        ready: list[Callable[[], Submission]] = []
        take_turns = bool(services_of(self.task))  # each then finds the database as its own `setup` left it
        for spec, workspace in zip(specs, workspaces, strict=True):
            start = None if take_turns else self._set_up(spec, workspace)
            work = partial(self._attempt, spec, workspace, start, checks, submit)
            problems = preflight.cli_problems(spec.agent, self.task, full_auto=not self.task.sandboxed)
            (unready if problems else ready).append(work)
        # A CLI that is not ready gets here only if a hook may stand in for it. If none does, the race
        # cannot take place, so those agents end before any rival is paid for.
        groups = [[work] for work in (*unready, *ready)] if take_turns else [unready, ready]
        submissions = [each for group in groups for each in together(group, self.trees.halt)]
        self.trees.stop_if_halted()
        return submissions

    def restore(self, spec: AttemptSpec, attempt: Attempt) -> Submission:
        """A stored attempt, with its patch rebuilt from its files."""
        folder = self.recorder.run_folder
        start_patch = folder / attempt.start_patch if attempt.start_patch else None
        scratch = self.scratch / spec.folder
        patch = Patch.stored(self.trees.template, scratch, folder / (attempt.patch or ""), start_patch)
        return Submission(spec, with_estimated_cost(attempt, spec.agent), patch)

    def _set_up(self, spec: AttemptSpec, workspace: Workspace) -> Snapshot:
        """Run setup and lay the entry's `files`. Return what the agent will find."""
        agent, template = spec.agent, self.trees.template
        needs_setup = has_setup(self.task, self.hooks)
        if not (needs_setup or agent.files):
            return untouched(template, self.scratch / spec.folder)
        if needs_setup:
            log = self.recorder.file(f"{spec.folder}/setup.log")
            self.trees.set_up(workspace, log, self.hooks, self.recorder.redactor)
        for path, origin in agent.files.items():
            if origin:
                copy(agent.copy_of(origin), clear(workspace.path, path))
            else:
                discard(workspace.path, path)
        start = snapshot(workspace, template, self.scratch / spec.folder, "start", skip=agent.files)
        _commit(workspace.path, {*start.touched, *agent.files})
        return start

    def _attempt(
        self,
        spec: AttemptSpec,
        workspace: Workspace,
        start: Snapshot | None,
        checks: Sequence[Check],
        submit: Callable[[Submission], None],
    ) -> Submission:
        self.trees.stop_if_halted()
        start = start or self._set_up(spec, workspace)
        task, agent, recorder = self.task, spec.agent, self.recorder
        events = recorder.file(f"{spec.folder}/events.jsonl")
        stderr = recorder.file(f"{spec.folder}/stderr")
        stderr.write_bytes(b"")
        user_setup = setup_for_call(agent, task, spec.user_setup)
        feed = Feed(task, agent, workspace.path, events, recorder)
        recorder.emit("agent_started", label(agent.name, agent.kind), agent=agent.name)
        tree = self.trees.open(
            workspace,
            recorder.file(f"{spec.folder}/stdout"),
            limit=task.timeouts.agent,
            role="agent",
            entry=agent,
            stderr=stderr,
            listener=feed,
            allowed=allowed_commands(checks, workspace.path, task.workdir) if task.sandboxed else None,
        )
        call = call_agent(agent, spec.brief, tree, limit=task.timeouts.agent, hooks=self.hooks)
        result = call.result
        try:
            feed.sightings.watch_words(result.summary)
            recorder.note(*(f"{agent.name}: {note}" for note in result.notes))
            patch = self._take_patch(spec, workspace, start)
            result = excused_by_seal(
                result,
                tree.step.sandbox.withheld,
                is_cli=agent.cli in CLIS,
                changed_files=bool(patch.files),
                saw_failure=feed.saw_failure,
            )
            late = Flag(kind="timed-out", detail=f"stopped after {duration(task.timeouts.agent)}")
            timed_out = call.result.status == "timed_out" and not call.interrupted
            attempt = _as_attempt(spec, replace(call, result=result), tree).but(
                **self._store_files(spec, patch),
                flags=[
                    *([late] if timed_out else []),
                    *feed.sightings.flags(sealed=tree.step.sandbox.sealed),
                ],
                unguarded=sealing.is_unguarded(task, spec.agent),
                user_setup=user_setup,
                kept=self._release(workspace, call, patch),
                events=recorder.link(events),
                stdout=recorder.link(tree.step.stdout),
                stderr=recorder.link(stderr),
            )
            submission = Submission(spec, attempt, patch)
            submit(submission)
            return submission
        finally:  # the budget counts from this event, so it is sent whatever became of the patch
            status = "stopped" if call.interrupted else result.status
            recorder.emit(
                "agent_finished",
                result.detail,
                agent=agent.name,
                status=status,
                cause=result.cause,
                retry_at=result.retry_at,
                cost_estimated=result.cost_estimated,
                **result.figures(),
            )

    def _take_patch(self, spec: AttemptSpec, workspace: Workspace, start: Snapshot) -> Patch:
        """Store what the agent changed. Where that fails, its tree is kept for the user."""
        agent = spec.agent
        for path, origin in agent.files.items():
            if origin and not _same_content(workspace.path / path, agent.copy_of(origin)):
                self.recorder.note(f"{agent.name} changed {path}, one of its `files`: that is in no patch.")
        try:
            end = self._end_snapshot(spec, workspace, start)
            patch = Patch.between(start, end, self.recorder.file(f"{spec.folder}.patch"))
        except (OSError, GitError) as error:
            kept = self.trees.pool.keep(workspace.name)
            raise PairmarkError(
                f"the patch of {agent.name} could not be stored ({error}). Its work is kept in {kept}"
            ) from None
        self.recorder.note(*(f"{agent.name} {omission}" for omission in end.omissions()))
        return patch

    def _end_snapshot(self, spec: AttemptSpec, workspace: Workspace, start: Snapshot) -> Snapshot:
        """Snapshot the tree. If the temporary folder is full, git's objects go into the run's folder."""
        agent = spec.agent
        litter = CLIS[agent.cli].litter if agent.cli in CLIS else ()
        take = partial(
            snapshot, workspace, self.trees.template, name="end", skip=agent.files, litter=litter, start=start
        )
        scratch = self.scratch / spec.folder
        try:
            return take(scratch)
        except (OSError, GitError):
            spare = Path(tempfile.mkdtemp(prefix=".scratch-", dir=self.recorder.run_folder))
            watcher.delete_at_exit(spare)
            copy(scratch / OBJECTS, spare / OBJECTS)  # those of the start
            return take(spare)

    def _store_files(self, spec: AttemptSpec, patch: Patch) -> dict[str, object]:
        """Store all that shows the patch or rebuilds its tree. Return the attempt's fields for that."""
        recorder, agent, template = self.recorder, spec.agent, self.trees.template
        readable = recorder.file(f"{spec.folder}/readable.diff")
        with readable.open("wb") as file:
            file.writelines(recorder.redactor.stream(patch.readable()))
        fields: dict[str, object] = {
            "files": patch.files,
            "patch": recorder.link(patch.path),
            "patch_digest": file_digest(patch.path),
            "diff": recorder.link(readable),
        }
        if patch.start.tree != template.tree:
            start_patch = recorder.file(f"{spec.folder}/start.diff")
            Patch.between(untouched(template, self.scratch / spec.folder), patch.start, start_patch)
            fields["start_patch"] = recorder.link(start_patch)
        if agent.files:
            fields["variant_folder"] = recorder.link(recorder.file(f"{spec.folder}/files"))
        for path, origin in agent.files.items():
            if origin:
                copy(agent.copy_of(origin), recorder.file(f"{spec.folder}/files/{path}"))
        return fields

    def _release(self, workspace: Workspace, call: AgentCall, patch: Patch) -> str | None:
        """Keep the tree for the user and return its path, or drop it if it cannot be used again."""
        if self.keep_trees:
            return str(self.trees.pool.keep(workspace.name))
        if call.still_running or patch.end.left_out:  # a huge file must not fill the disk for its rival
            self.trees.pool.abandon(workspace.name)
        return None


def _as_attempt(spec: AttemptSpec, call: AgentCall, tree: Tree) -> Attempt:
    """Build an attempt's record, less the fields that depend on its patch."""
    agent, result = spec.agent, call.result
    by_hook = tree.step.result is None
    health = None if by_hook else preflight.health(agent)
    reported = {
        name: getattr(result, name) for name in AgentResult.model_fields.keys() & Attempt.model_fields
    }
    return (
        Attempt(agent=agent.name, **reported)
        .without_grade()
        .but(
            kind="hook" if by_hook else agent.kind,
            cli=agent.cli,
            version=health.version if health else None,
            model=result.model or agent.model,
            effort=agent.effort,
            variant_files=list(agent.files),
            summary=clip(result.summary, _SUMMARY_LENGTH),
            tree=spec.tree,
            sealed=tree.step.sandbox.sealed,
            withheld=texts_of(tree.step.sandbox.withheld),
            interrupted=call.interrupted,
            contestant=spec.contestant,
            conditions=spec.conditions,
            identity=spec.identity,
            reusable=not by_hook or agent.version is not None,
            made=datetime.now(UTC),
        )
    )


def _commit(top: Path, changed: set[str]) -> None:
    """Commit these paths, so that the agent finds a clean tree."""
    if not changed:
        return
    git = private(top / ".git").within(top)
    present = {path for path in changed if (top / path).is_symlink() or (top / path).is_file()}
    git.update(add=present, remove=changed - present)
    git("commit", "--quiet", "--allow-empty", "--message", "Starting point")


def _same_content(file: Path, other: Path) -> bool:
    return os.access(file, os.R_OK) and filecmp.cmp(file, other, shallow=False)
