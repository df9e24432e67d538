"""Entries that are no CLI: a shell command, or a stored patch."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from .. import process
from ..errors import PairmarkError
from ..model import Agent, AgentResult
from ..text import one_line
from ..workspace.tree import Tree
from .call_folder import call_folder
from .causes import cause_in
from .records import Lines, tee
from .reported import VARIABLE, read_reported

_SUMMARY_BYTES = 4000
_ANSWER_BYTES = 2 << 20  # more than an answer may have, so that one too long is known as such
_CANNOT_START = (126, 127)


def work(command: str, agent: Agent, brief: str, tree: Tree) -> AgentResult:
    """Run a command as a contestant. The end of its stdout is the summary, unless it reports one."""
    result, reported = _run(command, agent, brief, tree, _SUMMARY_BYTES)
    return _with_reported(result, reported)


def consult(command: str, agent: Agent, prompt: str, tree: Tree) -> AgentResult:
    """Run a command as a judge. Its stdout is the answer, whatever summary it reports beside that."""
    result, reported = _run(command, agent, prompt, tree, _ANSWER_BYTES)
    if result.summary:
        reported.pop("summary", None)
    return _with_reported(result, reported)


def apply(patch: Path, tree: Tree) -> AgentResult:
    """Apply a stored patch. One that does not fit the base is unavailable."""
    if not patch.read_bytes().strip():
        return AgentResult(summary=f"{patch.name} is empty.")
    # From a sub-folder, git would skip the paths outside it and still exit 0.
    done = tree.run(["git", "-C", str(tree.path), "apply", "--whitespace=nowarn", str(patch)])
    if done.returncode:
        why = f"{patch.name} does not apply to the base ({one_line(done.stderr, 400)})"
        return AgentResult(status="unavailable", cause="start", detail=f"{why}: make it again, or set `base`")
    return AgentResult(summary=f"Applied the stored patch {patch.name}.")


def _run(
    command: str, agent: Agent, prompt: str, tree: Tree, kept_bytes: int
) -> tuple[AgentResult, dict[str, Any]]:
    """The result as its process shows it, and the fields that it reported."""
    stdout, stderr = process.Tail(kept_bytes), process.Tail(600)
    stdout_lines = Lines(partial(tree.emit, "message"))
    stderr_lines = Lines(partial(tree.emit, "output"))
    with call_folder(tree) as folder:
        file = folder / "result.json"
        exited = tree.stream(
            command,
            input=prompt,
            # Into a pipe, Python would hold its lines back until it ends.
            env={"PYTHONUNBUFFERED": "1", **agent.env, VARIABLE: str(file)},
            stdout=tee(stdout, stdout_lines),
            stderr=tee(stderr, stderr_lines),
        )
        stdout_lines.flush()
        stderr_lines.flush()
        result = _result_of(command, exited, str(stdout), str(stderr))
        try:
            return result, read_reported(file)
        except PairmarkError as error:
            note = one_line(f"What it wrote to {VARIABLE} is not used, as {error}", 500)
            tree.emit("warning", note)
            return result.but(notes=[note]), {}


def _result_of(command: str, exited: process.Exit, stdout: str, stderr: str) -> AgentResult:
    result = AgentResult(summary=stdout.strip(), seconds=exited.seconds)
    said = one_line(stderr, 600) or one_line(stdout[-300:], 300)
    detail = f"it exited {exited.code}: {said}".removesuffix(": ")
    if exited.timed_out:
        return result.but(status="timed_out")
    if exited.code == 0:
        return result
    if exited.code == os.EX_TEMPFAIL:
        return result.but(status="unavailable", cause=cause_in(said), detail=detail)
    if exited.code in _CANNOT_START and not result.summary and _names_its_program(command, said):
        return result.but(status="unavailable", cause="start", detail=detail)
    return result.but(status="crashed", detail=detail)


def _with_reported(result: AgentResult, reported: dict[str, Any]) -> AgentResult:
    """The result with the reported fields. A failure of its process stands, unless it was unavailable."""
    fields = {name: value for name, value in reported.items() if value not in (None, "")}
    claimed = fields.get("status", "finished")
    if claimed != "unavailable" and result.status != "finished":
        fields.pop("status", None)
    if result.status == "timed_out":
        fields.pop("seconds", None)
    return result.but(**fields)


def _names_its_program(command: str, said: str) -> bool:
    """Whether the shell could not start the command itself, as opposed to something that it ran later."""
    program = command.split()[0].rpartition("/")[2].strip("'\"")
    return said.startswith("/bin/sh:") and f"{program}: " in said
