"""OpenCode."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..model import AgentResult
from ..workspace.tree import Tree
from .cli import Ask, Cli, Launch, Login, described, option

_READ_ONLY = {"*": "deny", "read": "allow", "grep": "allow", "glob": "allow"}
_SCHEMA_LINE = re.compile(rb'\s*"\$schema": "https://opencode\.ai/config\.json",')


class OpenCode(Cli):
    name = "opencode"
    package = "opencode-ai"
    reports_cost = True
    has_final_event = False
    always_loads = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")  # those beside a file that it reads

    def contestant(self, allowed: Sequence[str] | None, web: bool, folder: Path) -> Launch:
        offline = {} if web else {"webfetch": "deny", "websearch": "deny"}
        if allowed is None:
            return self._launch(["--auto"], {"OPENCODE_PERMISSION": json.dumps(offline)} if offline else {})
        shell = {"*": "deny"} | {f"{command}{rest}": "allow" for command in allowed for rest in ("", " *")}
        permissions = {"edit": "allow", "external_directory": "deny", "bash": shell, **offline}
        return self._launch([], {"OPENCODE_PERMISSION": json.dumps(permissions)})

    def judge(self, schema: dict[str, Any], folder: Path) -> Launch:
        env = {
            f"OPENCODE_DISABLE_{what}": "1" for what in ("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS")
        }
        return self._launch(["--pure"], env | {"OPENCODE_PERMISSION": json.dumps(_READ_ONLY)})

    def work(self, brief: str, tree: Tree) -> AgentResult:
        """It adds a `$schema` line to the repo's settings as it starts. That is not the agent's work."""
        files = [*tree.path.glob("opencode.json*"), *tree.path.glob(".opencode/opencode.json*")]
        before = {file: file.read_bytes() for file in files if file.is_file()}
        result = super().work(brief, tree)
        for file, content in before.items():
            if file.is_file() and _SCHEMA_LINE.sub(b"", file.read_bytes(), count=1) == content:
                file.write_bytes(content)
        return result

    def _launch(self, mode: list[str], env: dict[str, str]) -> Launch:
        agent = self.agent
        chosen = [*option("-m", agent.model), *option("--variant", agent.effort), *agent.args]
        # Without a title it pays for a request to make one up.
        return Launch(["run", "--format", "json", "--title", "task", *mode, *chosen], env)

    def read(self, record: dict[str, Any]) -> None:
        match record:
            case {"type": "step_start"}:
                self.heard_from_model()
            case {"type": "text", "part": {"text": str(text)}}:
                self.summary = text
                self.emit("message", text)
            case {"type": "reasoning", "part": {"text": str(text)}}:
                self.emit("thinking", text)
            case {"type": "tool_use", "part": part}:
                self._tool(part["tool"], part["callID"], part["state"])
            case {"type": "step_finish", "part": part}:
                if part.get("reason") != "tool-calls":
                    self.end()
                self._add(part["tokens"], part["cost"])
            case {"type": "error", "error": error}:
                data = error.get("data") or {}
                parts = error.get("name", "error"), data.get("statusCode"), data.get("message")
                self.end(" ".join(str(part) for part in parts if part))

    def _tool(self, name: str, call_id: str, state: dict[str, Any]) -> None:
        arguments, error = state.get("input", {}), state.get("error", "")
        if name == "bash":
            self.ran(call_id, str(arguments.get("command")))
        elif name in ("edit", "write"):
            self.emit("edit", str(arguments.get("filePath")))
        else:
            self.emit("tool", described(name, arguments))
        self.denials += "rule which prevents you" in error
        failed = error or (state.get("metadata") or {}).get("exit")
        self.emit("output", error or state.get("output", ""), status="failed" if failed else None)

    def _add(self, tokens: dict[str, Any], cost: float) -> None:
        step = {
            "context_tokens": tokens["input"] + tokens["cache"]["read"] + tokens["cache"]["write"],
            "output_tokens": tokens["output"] + tokens["reasoning"],
            "cost_usd": cost,
        }
        self.used(**{name: (self.usage.get(name) or 0) + figure for name, figure in step.items()})

    @classmethod
    def login(cls, ask: Ask, env: Mapping[str, str]) -> Login:
        return Login("not checked (it depends on the provider)", "the provider of its model")
