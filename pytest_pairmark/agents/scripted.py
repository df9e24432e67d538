"""Entries that are no CLI: a shell command, or a stored patch."""

import codecs
import os
from pathlib import Path

from .. import process
from ..model import Agent, AgentResult
from ..text import one_line
from ..workspace.tree import Tree
from .causes import cause_in

_SUMMARY_BYTES = 4000
_ANSWER_BYTES = 2 << 20  # more than an answer may have, so that one too long is known as such
_CANNOT_START = (126, 127)


def work(command: str, agent: Agent, brief: str, tree: Tree) -> AgentResult:
    out, decoder = process.Tail(_SUMMARY_BYTES), codecs.getincrementaldecoder("utf-8")("replace")

    def show(chunk: bytes) -> None:
        out(chunk)
        if text := decoder.decode(chunk).strip():
            tree.emit("message", text)

    return _run(command, agent, brief, tree, out, show)


def consult(command: str, agent: Agent, prompt: str, tree: Tree) -> AgentResult:
    out = process.Tail(_ANSWER_BYTES)
    return _run(command, agent, prompt, tree, out, out)


def apply(patch: Path, tree: Tree) -> AgentResult:
    if not patch.read_bytes().strip():
        return AgentResult(summary=f"{patch.name} is empty.")
    # From a sub-folder, git would skip the paths outside it and still exit 0.
    done = tree.run(["git", "-C", str(tree.path), "apply", "--whitespace=nowarn", str(patch)])
    if done.returncode:
        why = f"{patch.name} does not apply to the base ({one_line(done.stderr, 400)})"
        return AgentResult(status="unavailable", cause="start", detail=f"{why}: make it again, or set `base`")
    return AgentResult(summary=f"Applied the stored patch {patch.name}.")


def _run(
    command: str, agent: Agent, text: str, tree: Tree, out: process.Tail, sink: process.Sink
) -> AgentResult:
    err = process.Tail(600)
    ended = tree.stream(command, input=text, env=agent.env, stdout=sink, stderr=err)
    result = AgentResult(summary=str(out).strip(), seconds=ended.seconds)
    said = one_line(str(err), 600) or one_line(str(out)[-300:], 300)
    detail = f"it exited {ended.code}: {said}".removesuffix(": ")
    if ended.timed_out:
        return result.but(status="timed_out")
    if ended.code == os.EX_TEMPFAIL:
        return result.but(status="unavailable", cause=cause_in(said), detail=detail)
    if ended.code in _CANNOT_START and not result.summary and _names_its_program(command, said):
        return result.but(status="unavailable", cause="start", detail=detail)
    return result.but(status="crashed", detail=detail) if ended.code else result


def _names_its_program(command: str, said: str) -> bool:
    """Whether the shell could not start the command itself, as opposed to something that it ran later."""
    program = command.split()[0].rpartition("/")[2].strip("'\"")
    return said.startswith("/bin/sh:") and f"{program}: " in said
