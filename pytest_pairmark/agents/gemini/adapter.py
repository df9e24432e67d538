"""Gemini CLI."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...model import Agent, AgentResult, Tokens
from ...workspace.tree import Tree
from ..causes import is_out_of_room
from ..cli import Cli, Launch, option
from ..progress import Usage
from ..resets import next_pacific_midnight
from .setup import GeminiSetup

_READING = ["read_file", "list_directory", "glob", "grep_search"]
_WEB = ["google_web_search", "web_fetch"]
_ESCAPED = "In this message a backslash stands before every at sign. It is not part of the text.\n\n"
_SIZE = re.compile(r"\b(?:pro|flash-lite|flash)\b")
_LONGEST_MESSAGE = 2 << 20
_RETRY = re.compile(r"^.*Retrying (with backoff|after \d+ms)", re.MULTILINE)
# The types of error, and the words for a bad response, with which it stops by its own doing.
_OWN_STOPS = ("FatalTurnLimitedError", "FatalCancellationError")
_OWN_RESPONSES = re.compile(r"malformed function call|unexpected tool call|token limit|reasoning thoughts")


class Gemini(Cli):
    name = "gemini"
    package = "@google/gemini-cli"
    setup = GeminiSetup
    reports_cost = False
    takes_effort = False
    makes_a_sandbox = False
    transcripts = ".gemini"
    instruction_file = "GEMINI.md"
    settings_files = (".gemini/settings.json", ".gemini/.env", ".env")
    always_loads = ("GEMINI.md", ".gemini", ".agents")
    litter = ("**/.gemini/worktrees/",)
    signature = (("gemini", "gemini"),)

    def __init__(self, agent: Agent, emit: Callable[..., None]) -> None:
        super().__init__(agent, emit)
        self._message = ""  # it comes in pieces
        self._last_error = ""

    def contestant(self, allowed: Sequence[str] | None, web: bool, folder: Path) -> Launch:
        rules: list[Mapping[str, object]] = []
        if allowed is not None:
            rules.append({"toolName": "run_shell_command", "commandPrefix": [*allowed], "decision": "allow"})
        if not web:
            rules.append({"toolName": _WEB, "decision": "deny"})
        mode = "yolo" if allowed is None else "auto_edit"
        return self._launch(["--approval-mode", mode, *_policy(folder, rules)])

    def judge(self, schema: dict[str, Any], folder: Path) -> Launch:
        # A policy, because the user's own settings may allow tools that write.
        rules = {"toolName": "*", "decision": "deny"}, {"toolName": _READING, "decision": "allow"}
        alone = ["--extensions", "none", "--allowed-mcp-server-names", "none"]
        return self._launch(["--approval-mode", "default", *_policy(folder, rules), *alone])

    def consult(self, prompt: str, schema: dict[str, Any], tree: Tree) -> AgentResult:
        # It would take `@name` in a patch for a file to attach, and shift the text around it.
        if "@" in prompt:
            prompt = _ESCAPED + prompt.replace("@", "\\@")
        result = super().consult(prompt, schema, tree)
        return result.but(summary=result.summary.replace("\\\\@", "@").replace("\\@", "@"))

    def _launch(self, mode: list[str]) -> Launch:
        chosen = [*option("-m", self.agent.model), *self.agent.args]
        # With either of these it would strip the tree's variables from its commands, as no rival does.
        env = {"GITHUB_SHA": None, "SURFACE": None}
        return Launch(["--output-format", "stream-json", "--skip-trust", *mode, *chosen], env)

    def read(self, record: dict[str, Any]) -> None:
        progress = self.progress
        if record["type"] != "message":
            self._end_message()
        match record:
            case {"type": "init"}:
                progress.asks_for(record.get("model"))
            case {"type": "message", "role": "assistant", "content": str(piece)}:
                progress.model_answers()
                self._message = (self._message + piece)[-_LONGEST_MESSAGE:]
            case {"type": "tool_use", "tool_name": name, "parameters": arguments}:
                progress.model_answers()
                progress.at_work.add(record["tool_id"])
                self._read_tool_call(name, record["tool_id"], arguments)
            case {"type": "tool_result", "status": status}:
                progress.at_work.discard(record.get("tool_id", ""))
                if (record.get("error") or {}).get("type") == "policy_violation":
                    progress.denials += 1
                progress.gets_output(record.get("output") or "", failed=status == "error")
            case {"type": "error", "message": str(message)}:
                self._last_error = message
                progress.warns(message)
            case {"type": "result", "status": "success"}:
                progress.finishes()
                self._read_totals(record["stats"])
            case {"type": "result"}:
                self._read_failure(record.get("error") or {})
                self._read_totals(record["stats"])

    def read_stderr(self, line: str) -> None:
        retry = _RETRY.search(line)
        if retry:
            self.progress.retries(retry[0])

    def after_exit(self, tree: Tree) -> None:
        self._end_message()

    def _end_message(self) -> None:
        if self._message:
            self.progress.says(self._message)
            self._message = ""

    def _read_tool_call(self, name: str, call_id: str, arguments: dict[str, Any]) -> None:
        if name == "run_shell_command":
            self.progress.runs(call_id, str(arguments.get("command")))
        elif name in ("replace", "write_file"):
            self.progress.edits(str(arguments.get("file_path")))
        else:
            self.progress.calls(name, arguments)

    def _read_failure(self, error: dict[str, Any]) -> None:
        if error:
            message = str(error.get("message"))
            is_own = error.get("type") in _OWN_STOPS or is_out_of_room(message)
        else:  # a response that it could not use, which the event before describes
            message = self._last_error or "it ended with an error"
            is_own = bool(_OWN_RESPONSES.search(message))
        if is_own:
            self.progress.gives_up(message)
        elif "exhausted your daily quota" in message:
            self.progress.provider_fails(message, cause="usage_limit", retry_at=next_pacific_midnight())
        else:
            self.progress.provider_fails(message)

    def _read_totals(self, stats: dict[str, Any]) -> None:
        """They include its sub-agents."""
        total = _tokens_of(stats)
        self.progress.has_used(Usage(total.context_tokens, stats.get("cached"), total.output_tokens))
        by_model = {name: _tokens_of(used) for name, used in stats.get("models", {}).items()}
        self._read_models({name: used for name, used in by_model.items() if used.context_tokens})

    def _read_models(self, served: dict[str, Tokens]) -> None:
        """Smaller models do its chores, and it swaps a model for its successor. Neither is a rerouting."""
        progress, asked = self.progress, self.progress.asked_model or ""
        progress.tokens_by_model = served
        if not served:
            return
        progress.model = ", ".join(served)
        if size := _SIZE.findall(asked):  # without one, it is free to choose
            of_that_size = [name for name in served if _SIZE.findall(name) == size]
            if of_that_size:
                progress.model = max(of_that_size, key=lambda name: served[name].context_tokens)
            else:
                progress.is_rerouted(asked, progress.model)


def _tokens_of(stats: dict[str, Any]) -> Tokens:
    context = stats["input_tokens"]
    output = stats["total_tokens"] - context  # its own `output_tokens` leaves thinking out
    return Tokens(context_tokens=context, cached_tokens=stats.get("cached") or 0, output_tokens=output)


def _policy(folder: Path, rules: Sequence[Mapping[str, object]]) -> list[str]:
    """The arguments for a policy file with these rules. Later rules win."""
    if not rules:
        return []
    lines = []
    for priority, rule in enumerate(rules, start=990):
        lines += ["[[rule]]", f"priority = {priority}"]
        lines += [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in rule.items()]
    policy = folder / "policy.toml"
    policy.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return ["--policy", str(policy)]
