"""OpenCode."""

import json
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ... import process
from ...model import Agent, AgentResult
from ...workspace.tree import Tree
from ..call_folder import is_plain_file
from ..cli import Cli, Launch, option
from ..models import list_price
from ..progress import Usage
from ..resets import reset_in, unix_time
from .sessions import sub_agents_usage
from .setup import OpenCodeSetup

_HEADLESS = [
    *("run", "--format", "json"),
    *("--title", "task"),  # without one it pays for a request to make one up
    *("--print-logs", "--log-level", "ERROR"),  # only its log tells of a failed request that it will retry
]
_READ_ONLY = {"*": "deny", "read": "allow", "grep": "allow", "glob": "allow"}
_SETTINGS = ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
_SCHEMA_LINE = re.compile(rb'\s*"\$schema": "https://opencode\.ai/config\.json",')
_FAILED_REQUEST = re.compile(r' message="stream error" .* small=false .*?error[.\w]*=(.*)')
_DENIED = re.compile(r"rule which prevents you|rejected permission")
# The errors with which it stops by its own doing. Any other is its provider's.
_OWN_STOPS = (
    "ContextOverflowError",
    "MessageAbortedError",
    "MessageOutputLengthError",
    "StructuredOutputError",
)


class OpenCode(Cli):
    name = "opencode"
    package = "opencode-ai"
    setup = OpenCodeSetup
    reports_cost = True
    takes_effort = True
    makes_a_sandbox = False
    transcripts = ".local/share/opencode"
    instruction_file = "AGENTS.md"
    settings_files = ()
    signature = (("opencode", "opencode"),)
    patience = 120  # it has no final event: after it sums up a full context, the next step follows
    always_loads = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")  # those beside a file that it reads
    litter = (
        "**/.opencode/.gitignore",
        "**/.opencode/bun.lock",
        "**/.opencode/package-lock.json",
        "**/.opencode/package.json",
        "**/.opencode/plans/",
    )

    def __init__(self, agent: Agent, emit: Callable[..., None]) -> None:
        super().__init__(agent, emit)
        self._session = ""
        self._in_step = False  # a step is one response of the model, with its tool calls
        self._step_used_tools = False
        self._broken_steps = 0  # in a row
        self._had_sub_agents = False

    @classmethod
    def login_choices(cls, agent: Agent) -> list[object]:
        """It has a login for each provider, which the model's name begins with."""
        return [*super().login_choices(agent), (agent.model or "").partition("/")[0]]

    def contestant(self, allowed: Sequence[str] | None, web: bool, folder: Path) -> Launch:
        permissions: dict[str, object] = {}
        if not web:
            permissions |= {"webfetch": "deny", "websearch": "deny"}
        if allowed is None:
            return self._launch(["--auto"], permissions, {})
        shell = {"*": "deny"}
        for command in allowed:
            shell |= {command: "allow", f"{command} *": "allow"}
        permissions |= {"edit": "allow", "external_directory": "deny", "bash": shell}
        return self._launch([], permissions, self._going_on_when_refused())

    def judge(self, schema: dict[str, Any], folder: Path) -> Launch:
        env = {
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
            "OPENCODE_DISABLE_CLAUDE_CODE": "1",
            "OPENCODE_DISABLE_EXTERNAL_SKILLS": "1",
        }
        return self._launch(["--pure"], dict(_READ_ONLY), env)

    def _launch(self, mode: list[str], permissions: dict[str, object], env: dict[str, str]) -> Launch:
        agent = self.agent
        if permissions:
            env["OPENCODE_PERMISSION"] = json.dumps(permissions)
        chosen = [*option("-m", agent.model), *option("--variant", agent.effort), *agent.args]
        return Launch([*_HEADLESS, *mode, *chosen], env)

    def _going_on_when_refused(self) -> dict[str, str]:
        """Variables by which a call that needs approval, such as reading .env, does not end its work."""
        given = process.environment(passing=["OPENCODE_*"]).get("OPENCODE_CONFIG_CONTENT") or "{}"
        try:
            settings = json.loads(given)
            settings.setdefault("experimental", {})["continue_loop_on_deny"] = True
        except (ValueError, TypeError, AttributeError):
            return {}  # the user's own text stays as it is
        return {"OPENCODE_CONFIG_CONTENT": json.dumps(settings)}

    def work(self, brief: str, tree: Tree) -> AgentResult:
        """It adds a `$schema` line to the repo's settings as it starts. That is not the agent's work."""
        before = {file: file.read_bytes() for file in _settings_files(tree)}
        result = super().work(brief, tree)
        for file in _settings_files(tree):
            if file in before:
                with suppress(OSError):
                    _take_schema_line_out(file, before[file])
        return result

    def read(self, record: dict[str, Any]) -> None:
        self._session = str(record.get("sessionID") or self._session)
        match record:
            case {"type": "step_start"}:
                self._start_step()
            case {"type": "text", "part": {"text": str(text)}}:
                self.progress.says(text)
            case {"type": "reasoning", "part": {"text": str(text)}}:
                self.progress.thinks(text)
            case {"type": "tool_use", "part": part}:
                self._read_tool_call(part["tool"], part["callID"], part["state"])
            case {"type": "step_finish", "part": part}:
                self._finish_step(part.get("reason"))
                self.progress.has_used(self.progress.usage + _usage_of(part))
            case {"type": "error", "error": error}:
                self._read_failure(error.get("name", "error"), error.get("data") or {})
        self.progress.at_work = {"step"} if self._in_step else set()  # it reports a tool only at its end

    def read_stderr(self, line: str) -> None:
        failure = _FAILED_REQUEST.search(line)
        if failure:
            self.progress.retries(failure[1].strip('"'))

    def _start_step(self) -> None:
        self.progress.model_answers()
        self.progress.may_be_done = False
        if self._in_step:
            self._broken_steps += 1  # the response before was cut off, of which it says nothing
        if self._broken_steps > 1:
            self.progress.retries("its provider's responses keep breaking off")
        self._in_step = True
        self._step_used_tools = False

    def _finish_step(self, reason: str | None) -> None:
        self._in_step = False
        if reason == "unknown" and not self._step_used_tools:  # it asks again
            self._broken_steps += 1
            return
        if self._broken_steps > 1:
            self.progress.retrying = None
        self._broken_steps = 0
        if self.progress.ending:
            return  # an error in this step has said more
        if reason in ("error", "content-filter"):
            self.progress.provider_fails(f"its provider ended a response for the reason `{reason}`")
        elif reason != "tool-calls" and not self._step_used_tools:
            self.progress.finishes()

    def _read_tool_call(self, name: str, call_id: str, state: dict[str, Any]) -> None:
        progress = self.progress
        self._step_used_tools = True
        arguments = state.get("input", {})
        if name == "bash":
            progress.runs(call_id, str(arguments.get("command")))
        elif name in ("edit", "write"):
            progress.edits(str(arguments.get("filePath")))
        else:
            progress.calls(name, arguments)
        if name == "task":
            self._had_sub_agents = True
        error = state.get("error", "")
        if _DENIED.search(error):
            progress.denials += 1
        exit_code = (state.get("metadata") or {}).get("exit")
        progress.gets_output(error or state.get("output", ""), failed=bool(error or exit_code))

    def _read_failure(self, name: str, data: dict[str, Any]) -> None:
        status = data.get("statusCode")
        message = " ".join(str(part) for part in (name, status, data.get("message")) if part)
        self._in_step = False
        if name in _OWN_STOPS:
            self.progress.gives_up(message)
        elif name == "ProviderAuthError":
            self.progress.provider_fails(message, cause="login")
        else:
            self.progress.provider_fails(message, status=status, retry_at=_retry_at(data))

    def after_exit(self, tree: Tree) -> None:
        """Its stream has nothing of what its sub-agents used. Its database does."""
        progress = self.progress
        progress.asks_for(OpenCodeSetup.of(self.agent, tree.workdir).named_model())  # nor of its model
        if self._had_sub_agents or self._in_step:  # a sub-agent shows in the stream only once it ends
            data = tree.step.sandbox.locate(OpenCodeSetup.of(self.agent).data)
            usage = sub_agents_usage(data, self._session)
            if usage:
                progress.has_used(progress.usage + usage)
            elif self._had_sub_agents:
                progress.note("Its figures leave out its sub-agents, whose sessions could not be read.")
        if self._in_step:
            progress.note("Its figures leave out its last request, which it never reported.")
        if progress.usage.output_tokens and not progress.usage.cost_usd:
            progress.has_used(replace(progress.usage, cost_usd=None))  # 0 is its word for "no price known"
            if not (self.agent.price or (progress.model and list_price(progress.model))):
                progress.note("OpenCode has no price for its model, so its cost is unknown: give a `price`.")


def _retry_at(failure: dict[str, Any]) -> float | None:
    """When the provider's response says to come back."""
    seconds = str((failure.get("responseHeaders") or {}).get("retry-after"))
    if seconds.isdecimal():
        return unix_time(time.time() + int(seconds))
    return reset_in(str(failure.get("responseBody")))


def _usage_of(step: dict[str, Any]) -> Usage:
    tokens = step["tokens"]
    cached = tokens["cache"]["read"]
    context = tokens["input"] + cached + tokens["cache"]["write"]
    return Usage(context, cached, tokens["output"] + tokens["reasoning"], step["cost"])


def _settings_files(tree: Tree) -> list[Path]:
    """The settings that it loads, from the workdir up to the top of the tree."""
    found = []
    for folder in (tree.workdir, *tree.workdir.parents):
        if folder.is_relative_to(tree.path):
            found += [folder / name for name in _SETTINGS]
    return [file for file in found if is_plain_file(file, below=tree.path)]


def _take_schema_line_out(file: Path, original: bytes) -> None:
    now = file.read_bytes()
    without = _SCHEMA_LINE.sub(b"", now, count=1)
    if without == now or b'"$schema"' in original:
        return
    is_unedited = without == original.lstrip()
    file.write_bytes(original if is_unedited else without)
