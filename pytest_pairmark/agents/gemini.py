"""Gemini CLI."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .. import process
from ..model import AgentResult
from ..workspace.tree import Tree
from .cli import Ask, Cli, Launch, Login, described, option

_READING = ["read_file", "list_directory", "glob", "grep_search"]
_ESCAPED = "In this message a backslash stands before every at sign. It is not part of the text.\n\n"


class Gemini(Cli):
    name = "gemini"
    package = "@google/gemini-cli"
    key_variable = "GEMINI_API_KEY"
    takes_effort = False
    always_loads = ("GEMINI.md", ".gemini", ".agents")

    _saying = ""  # a message comes in pieces

    def contestant(self, allowed: Sequence[str] | None, web: bool, folder: Path) -> Launch:
        rules = [] if web else [{"toolName": ["google_web_search", "web_fetch"], "decision": "deny"}]
        if allowed is None:
            return self._launch(["--approval-mode", "yolo", *(_policy(folder, *rules) if rules else [])])
        shell = {"toolName": "run_shell_command", "commandPrefix": list(allowed), "decision": "allow"}
        return self._launch(["--approval-mode", "auto_edit", *_policy(folder, shell, *rules)])

    def judge(self, schema: dict[str, Any], folder: Path) -> Launch:
        # A policy, because the user's own settings may allow tools that write.
        rules = {"toolName": "*", "decision": "deny"}, {"toolName": _READING, "decision": "allow"}
        alone = ["--extensions", "none", "--allowed-mcp-server-names", "none"]
        return self._launch(["--approval-mode", "default", *_policy(folder, *rules), *alone])

    def consult(self, prompt: str, schema: dict[str, Any], tree: Tree) -> AgentResult:
        # It would take `@name` in a patch for a file to attach, and shift the text around it.
        escaped = _ESCAPED + prompt.replace("@", "\\@") if "@" in prompt else prompt
        result = super().consult(escaped, schema, tree)
        return result.but(summary=result.summary.replace("\\\\@", "@").replace("\\@", "@"))

    def _launch(self, mode: list[str]) -> Launch:
        chosen = [*option("-m", self.agent.model), *self.agent.args]
        return Launch(["--output-format", "stream-json", "--skip-trust", *mode, *chosen])

    def read(self, record: dict[str, Any]) -> None:
        if record["type"] != "message":
            self._finish_saying()
        match record:
            case {"type": "init"}:
                self.started, self.model = True, record.get("model")
            case {"type": "message", "role": "assistant", "content": str(piece)}:
                self.heard_from_model()
                self._saying = (self._saying + piece)[-(2 << 20) :]
            case {"type": "tool_use", "tool_name": name, "parameters": arguments}:
                self.heard_from_model()
                if name == "run_shell_command":
                    self.ran(record["tool_id"], str(arguments.get("command")))
                elif name in ("replace", "write_file"):
                    self.emit("edit", str(arguments.get("file_path")))
                else:
                    self.emit("tool", described(name, arguments))
            case {"type": "tool_result", "status": status}:
                self.denials += (record.get("error") or {}).get("type") == "policy_violation"
                self.emit(
                    "output", record.get("output") or "", status="failed" if status == "error" else None
                )
            case {"type": "error", "message": str(message)}:
                self.emit("warning", message)
            case {"type": "result", "status": status}:
                self.end(None if status == "success" else (record.get("error") or {}).get("message", status))
                stats = record["stats"]
                self.model = ", ".join(stats.get("models", ())) or self.model
                # Its output_tokens leaves thinking out.
                read = stats["input_tokens"]
                self.used(context_tokens=read, output_tokens=stats["total_tokens"] - read)

    def result(self, ended: process.Exit, stderr: str) -> AgentResult:
        self._finish_saying()
        return super().result(ended, stderr)

    def complains(self, text: str) -> None:
        if "Retrying with backoff" in text or "Retrying after" in text:
            self.retries(text.strip().partition("\n")[0])

    def _finish_saying(self) -> None:
        if self._saying:
            self.summary, self._saying = self._saying, ""
            self.emit("message", self.summary)

    @classmethod
    def login(cls, ask: Ask, env: Mapping[str, str]) -> Login:
        return Login("not checked (it has no command for that)", "the account that it is set up with")


def _policy(folder: Path, *rules: Mapping[str, object]) -> list[str]:
    """Later rules win."""
    tables = ({**rule, "priority": 990 + number} for number, rule in enumerate(rules))
    rows = (
        "[[rule]]\n"
        + "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in t.items())
        for t in tables
    )
    (folder / "policy.toml").write_text("".join(rows), encoding="utf-8")
    return ["--policy", str(folder / "policy.toml")]
