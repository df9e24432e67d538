"""Codex."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from .. import process
from ..model import AgentResult
from .cli import Ask, Cli, Launch, Login, described, option
from .codex_config import as_arguments, user_settings, without_profile

_NEVER_ASK = ["-c", 'approval_policy="never"']
_RESTRICTED = [
    "--sandbox",
    "workspace-write",
    *_NEVER_ASK,
    "-c",
    "sandbox_workspace_write.network_access=true",
]
_READ_ONLY = [
    *("--sandbox", "read-only", *_NEVER_ASK, "--ephemeral", "--ignore-user-config"),
    "--ignore-rules",  # a command that the user's rules allow would run outside the sandbox
    *("--disable", "hooks", "--disable", "memories", "--disable", "apps", "--disable", "plugins"),
    *("-c", "project_doc_max_bytes=0", "-c", "skills.include_instructions=false"),
    *("-c", 'web_search="disabled"'),
]


class Codex(Cli):
    name = "codex"
    package = "@openai/codex"
    key_variable = "CODEX_API_KEY"

    def contestant(self, allowed: Sequence[str] | None, web: bool, folder: Path) -> Launch:
        mode = ["--dangerously-bypass-approvals-and-sandbox"] if allowed is None else _RESTRICTED
        if not web:
            mode = [*mode, "-c", 'web_search="disabled"', "--disable", "apps"]
        # A login shell would drop the tree's virtual environment from PATH.
        return Launch(self._args(["-c", "allow_login_shell=false", *mode], self.agent.args))

    def judge(self, schema: dict[str, Any], folder: Path) -> Launch:
        (folder / "schema.json").write_text(json.dumps(schema))
        settings, env = as_arguments(self._settings)
        mode = [*_READ_ONLY, *settings, "--output-schema", str(folder / "schema.json")]
        return Launch(self._args(mode, without_profile(self.agent.args)), env)

    def restricted(self, result: AgentResult, allowed: Sequence[str]) -> AgentResult:
        return result  # its sandbox needs no list, and what it blocks leaves no event

    def _args(self, mode: list[str], own: list[str]) -> list[str]:
        agent = self.agent
        self.model = agent.model or self._settings.get("model")  # the stream does not name it
        effort = agent.effort and f"model_reasoning_effort={json.dumps(agent.effort)}"
        return ["exec", "--json", *mode, *option("-m", agent.model), *option("-c", effort), *own, "-"]

    @cached_property
    def _settings(self) -> dict[str, Any]:
        return user_settings(process.environment(self.agent.env), self.agent.args)

    def read(self, record: dict[str, Any]) -> None:
        match record:
            case {"type": "turn.started"}:
                self.started = True
            case {"type": "error", "message": str(message)}:
                self.retries(message)
            case {"item": {"type": "error", "message": str(message)}}:
                self.emit("warning", message)
            case {"type": "item.started" | "item.completed" as kind, "item": item}:
                self.heard_from_model()
                self._item(item, completed=kind == "item.completed")
            case {"type": "turn.failed"}:
                self.end(str((record.get("error") or {}).get("message") or "its turn failed"))
            case {"type": "turn.completed"}:
                self.end()
                usage = record["usage"]
                self.used(context_tokens=usage.get("input_tokens"), output_tokens=usage.get("output_tokens"))

    def _item(self, item: dict[str, Any], completed: bool) -> None:
        match item:
            case {"type": "command_execution", "command": str(command)}:
                self.ran(item["id"], _unwrapped(command))
                if completed:
                    status = "failed" if item.get("exit_code") else None
                    self.emit("output", item.get("aggregated_output") or "", status=status)
            case _ if not completed:
                pass
            case {"type": "agent_message", "text": str(text)}:
                self.summary = text
                self.emit("message", text)
            case {"type": "reasoning", "text": str(text)}:
                self.emit("thinking", text)
            case {"type": "file_change", "changes": changes}:
                for change in changes:
                    self.emit("edit", change["path"])
            case {"type": kind, "id": _, **details}:
                self.emit("tool", described(kind, details))

    @classmethod
    def login(cls, ask: Ask, env: Mapping[str, str]) -> Login:
        if (provider := user_settings(env, []).get("model_provider", "openai")) != "openai":
            return Login(f"uses the provider {provider}", f"the provider {provider}")
        answer = ask("login", "status")
        if answer.returncode == 0:
            by_key = "api key" in answer.stderr.lower()
            return Login("logged in", "an API key" if by_key else "your subscription")
        # It says so even where a key or a provider works, so this stops no race.
        doubt = None if env.get("CODEX_API_KEY") else "codex says that it is not logged in: run `codex login`"
        return Login("not logged in", "unknown", warning=doubt)


def _unwrapped(command: str) -> str:
    if len(command) < 100_000 and re.match(r"\S*sh -l?c ", command):
        with suppress(ValueError):
            _, _, command = shlex.split(command)
    return command
