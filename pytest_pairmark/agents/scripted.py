"""Entries that are no CLI: a shell command, or a stored patch."""

import json
import os
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from .. import process
from ..errors import PairmarkError, did_you_mean
from ..model import Agent, AgentResult, Figures
from ..text import one_line
from ..workspace.patch import damage_in
from ..workspace.tree import Tree
from .call_folder import call_folder, is_plain_file
from .causes import cause_in
from .records import Lines, tee
from .resets import reset_in, unix_time

_SUMMARY_BYTES = 4000
_ANSWER_BYTES = 2 << 20  # more than an answer may have, so that one too long is known as such
_CANNOT_START = (126, 127)
_RESULT = "PAIRMARK_RESULT"  # names the file in which a command may report its result, as JSON
_MOST_BYTES = 4 << 20
_FIGURES = {*Figures.model_fields, "cached_tokens", "denials"}
_LARGEST_FIGURE = 10**15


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
        why = f"{patch.name} does not apply to the base ({damage_in(patch) or one_line(done.stderr, 400)})"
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
            env={"PYTHONUNBUFFERED": "1", **agent.env, _RESULT: str(file)},
            stdout=tee(stdout, stdout_lines),
            stderr=tee(stderr, stderr_lines),
        )
        stdout_lines.flush()
        stderr_lines.flush()
        result = _result_of(command, exited, str(stdout), str(stderr))
        try:
            return result, _read_reported(file)
        except PairmarkError as error:
            note = one_line(f"What it wrote to {_RESULT} is not used, as {error}", 500)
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
        cause = cause_in(said)
        retry_at = reset_in(said) if cause == "usage_limit" else None
        return result.but(status="unavailable", cause=cause, retry_at=retry_at, detail=detail)
    if exited.code in _CANNOT_START and not result.summary and _names_its_program(command, said):
        return result.but(status="unavailable", cause="start", detail=detail)
    return result.but(status="crashed", detail=detail)


def _with_reported(result: AgentResult, reported: dict[str, Any]) -> AgentResult:
    """The result with the reported fields. A failure of its process stands, unless it was unavailable."""
    fields = {name: value for name, value in reported.items() if value not in (None, "")}
    if "retry_at" in fields:
        result = result.but(cause=None)  # that says more than the words of its error
    claimed = fields.get("status", "finished")
    if claimed != "unavailable" and result.status != "finished":
        fields.pop("status", None)
    if result.status == "timed_out":
        fields.pop("seconds", None)
    return result.but(**fields).with_implied_cause()


def _names_its_program(command: str, said: str) -> bool:
    """Whether the shell could not start the command itself, as opposed to something that it ran later."""
    program = command.split()[0].rpartition("/")[2].strip("'\"")
    return said.startswith("/bin/sh:") and f"{program}: " in said


def _read_reported(file: Path) -> dict[str, Any]:
    """The fields of an AgentResult that the file gives. Raise PairmarkError, with the fix, if it is bad."""
    text = _reported_text(file)
    if not text.strip():
        return {}
    try:
        given = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise PairmarkError(f'it is not JSON ({error}): write one object, as {{"cost_usd": 0.25}}') from None
    if not isinstance(given, dict):
        raise PairmarkError('it is no JSON object: write one, as {"cost_usd": 0.25}')
    for name, value in given.items():
        _check_field(name, value)
    try:
        result = AgentResult.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise PairmarkError(f"`{first['loc'][0]}` is wrong: {first['msg']}") from None
    if (result.cached_tokens or 0) > (result.context_tokens or 0):
        raise PairmarkError("`cached_tokens` is more than `context_tokens`, which must include them")
    return {name: getattr(result, name) for name in given}


def _reported_text(file: Path) -> str:
    if not os.path.lexists(file):
        return ""
    if not is_plain_file(file, below=file.parent):
        raise PairmarkError("it is no plain file: write the JSON to that very path")
    try:
        if file.stat().st_size > _MOST_BYTES:
            raise PairmarkError(f"it is over {_MOST_BYTES >> 20} MiB: shorten its `summary`")
        return file.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise PairmarkError(f"it cannot be read ({error.strerror})") from None


def _check_field(name: str, value: Any) -> None:
    """Refuse what the model's own validation would let through."""
    fields = AgentResult.model_fields
    if name not in fields:
        raise PairmarkError(f"an AgentResult has no field `{name}`: {did_you_mean(name, fields)}")
    if name == "retry_at" and value and not unix_time(value):
        raise PairmarkError("`retry_at` must be a number of Unix seconds, as `date +%s` prints, or null")
    if name not in _FIGURES or value is None:
        return
    if type(value) not in (int, float) or not 0 <= value <= _LARGEST_FIGURE:
        raise PairmarkError(f"`{name}` must be a number from 0 up, or null")
