"""Codex."""

import json
import re
import shlex
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ... import process
from ...model import Agent, AgentResult
from ...workspace.tree import Tree
from ..causes import is_out_of_room
from ..cli import Cli, Launch, extra_usage_refused, option
from .config import as_arguments, without_profile
from .sessions import read_session, usage_of
from .setup import CodexSetup

_NEVER_ASK = ["-c", 'approval_policy="never"']
_NO_WEB = ["-c", 'web_search="disabled"', "--disable", "apps"]
_FULL_AUTO = ["--dangerously-bypass-approvals-and-sandbox"]
_RESTRICTED = [*_NEVER_ASK, "-c", "sandbox_workspace_write.network_access=true"]
_READ_ONLY = [
    *(*_NEVER_ASK, "--ephemeral", "--ignore-user-config"),
    "--ignore-rules",  # a command that the user's rules allow would run outside the sandbox
    *("--disable", "hooks", "--disable", "memories", "--disable", "plugins"),
    *("-c", "project_doc_max_bytes=0", "-c", "skills.include_instructions=false"),
    *_NO_WEB,
]
# `turn.failed` has only a message. With these it stops by its own doing; any other is its provider's.
_OWN_STOPS = re.compile(
    r"turn aborted|interrupted \(|internal error; agent loop died|agent thread limit|.{0,30}budget reached"
)
_REROUTED = re.compile(r"model rerouted: (\S+) -> (\S+)")


class Codex(Cli):
    name = "codex"
    package = "@openai/codex"
    setup = CodexSetup
    reports_cost = False
    takes_effort = True
    makes_a_sandbox = True
    transcripts = ".codex"
    instruction_file = "AGENTS.md"
    settings_files = ()
    always_loads = ()
    litter = ()
    signature = (("codex|openai|chatgpt|gpt|gpt[0-9]", r"openai|chatgpt|gpt-?\d[\w.-]*"), ("codex", "codex"))
    certificate_variables = ("CODEX_CA_CERTIFICATE",)

    def __init__(self, agent: Agent, emit: Callable[..., None]) -> None:
        super().__init__(agent, emit)
        self._setup = CodexSetup.of(agent)
        self._began = time.time()
        self._thread: str | None = None
        self._sub_agents: set[str] = set()  # the ids of their threads
        self._spent_until: float | None = None  # its plan, if it went on with credits

    def contestant(self, allowed: Sequence[str] | None, web: bool, folder: Path) -> Launch:
        mode = ["-c", "allow_login_shell=false"]  # that would drop the tree's virtual environment from PATH
        mode += _FULL_AUTO if allowed is None else [*self._own_sandbox("workspace-write"), *_RESTRICTED]
        if not web:
            mode += _NO_WEB
        return Launch(self._args(mode, self.agent.args))

    def judge(self, schema: dict[str, Any], folder: Path) -> Launch:
        schema_file = folder / "schema.json"
        schema_file.write_text(json.dumps(schema))
        settings, env = as_arguments(self._setup.settings)
        mode = [*self._own_sandbox("read-only"), *_READ_ONLY, *settings, "--output-schema", str(schema_file)]
        return Launch(self._args(mode, without_profile(self.agent.args)), env)

    def restricted(self, result: AgentResult, allowed: Sequence[str]) -> AgentResult:
        return result  # its sandbox needs no list, and what it blocks leaves no event

    def _own_sandbox(self, mode: str) -> list[str]:
        """Where its sandbox cannot start inside our seal, it is off, and the seal sets the same limits."""
        return ["--sandbox", mode if self.sandbox.nests else "danger-full-access"]

    def _args(self, mode: list[str], own: list[str]) -> list[str]:
        agent = self.agent
        self.progress.asks_for(self._setup.named_model())  # the stream does not name it
        effort = agent.effort and f"model_reasoning_effort={json.dumps(agent.effort)}"
        return ["exec", "--json", *mode, *option("-m", agent.model), *option("-c", effort), *own, "-"]

    def read(self, record: dict[str, Any]) -> None:
        progress = self.progress
        match record:
            case {"type": "thread.started", "thread_id": str(thread)}:
                self._thread = thread
            case {"type": "error", "message": str(message)}:
                progress.retries(message)
            case {"item": {"type": "error", "message": str(message)}}:
                progress.warns(message)
                if rerouted := _REROUTED.match(message):
                    progress.is_rerouted(*rerouted.groups())
            case {"type": "item.started" | "item.completed" as kind, "item": item}:
                if not progress.ending:  # a command that it left running can end after its one turn
                    progress.model_answers()
                self._read_item(item, completed=kind == "item.completed")
            case {"type": "turn.failed"}:
                self._read_failure(record.get("error") or {})
            case {"type": "turn.completed"}:
                progress.finishes()
                progress.has_used(usage_of(record["usage"]))

    def _read_item(self, item: dict[str, Any], completed: bool) -> None:
        progress = self.progress
        if completed:
            progress.at_work.discard(item.get("id", ""))
        elif item.get("type") != "todo_list":  # a plan stays open for the whole turn
            progress.at_work.add(item.get("id", ""))
        self._sub_agents.update(item.get("receiver_thread_ids") or ())
        match item:
            case {"type": "command_execution", "command": str(command)}:
                progress.runs(item["id"], _unwrapped(command))
                if completed:
                    output = item.get("aggregated_output") or ""
                    progress.gets_output(output, failed=bool(item.get("exit_code")))
            case _ if not completed:
                pass
            case {"type": "agent_message", "text": str(text)}:
                progress.says(text)
            case {"type": "reasoning", "text": str(text)}:
                progress.thinks(text)
            case {"type": "file_change", "changes": changes}:
                for change in changes:
                    progress.edits(change["path"])
            case {"type": kind, "id": _, **details}:
                progress.calls(kind, details)

    def _read_failure(self, error: dict[str, Any]) -> None:
        message = str(error.get("message") or "its turn failed")
        if is_out_of_room(message) or _OWN_STOPS.match(message):
            self.progress.gives_up(message)
        else:
            self.progress.provider_fails(message)

    def result(self, exited: process.Exit, stderr: str) -> AgentResult:
        """Only its transcript shows that it used credits. The paid work stands, and later calls wait."""
        result = super().result(exited, stderr)
        if self._spent_until is None:
            return result
        result = result.but(extra_usage=True)
        if self.may_use_extra or result.status == "unavailable":
            return result
        detail = result.detail or extra_usage_refused()
        return result.but(cause="usage_limit", retry_at=self._spent_until, detail=detail)

    def after_exit(self, tree: Tree) -> None:
        """Its stream has no tokens of sub-agents, and none at all if it is stopped. Its transcripts do."""
        progress = self.progress
        folder = tree.step.sandbox.locate(self._setup.config / "sessions")
        session = read_session(folder, self._thread, since=self._began)
        if (session.usage.context_tokens or 0) > (progress.usage.context_tokens or 0):
            progress.has_used(session.usage)
        self._spent_until = session.on_credits_until
        if session.model and not progress.rerouted:
            progress.asks_for(session.model)
            progress.model = session.model
        if self._sub_agents - session.threads:
            progress.note("Its tokens leave out its sub-agents, whose transcripts could not be read.")


def _unwrapped(command: str) -> str:
    """A command without the `bash -c` around it."""
    if len(command) < 100_000 and re.match(r"\S*sh -l?c ", command):
        with suppress(ValueError):
            _, _, command = shlex.split(command)
    return command
