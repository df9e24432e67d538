"""Claude Code."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..model import Agent, Cause
from .cli import Ask, Cli, Launch, Login, described, option

_HEADLESS = ["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]
_CAUSES: dict[str, Cause] = {
    "authentication_failed": "login",
    "billing_error": "usage_limit",
    "rate_limit": "outage",
    "server_error": "outage",
}
_EDITS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_CONTEXT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_TOTAL_CONTEXT = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class Claude(Cli):
    name = "claude"
    package = "@anthropic-ai/claude-code"
    key_variable = "ANTHROPIC_API_KEY"
    reports_cost = True

    def __init__(self, agent: Agent, emit: Callable[..., None]) -> None:
        super().__init__(agent, emit)
        self._context: dict[str, int] = {}  # by message: each of its blocks repeats the usage
        self._output: int | None = None
        self._refused: Cause | None = None
        self._plan_is_spent = False

    def contestant(self, allowed: Sequence[str] | None, web: bool, folder: Path) -> Launch:
        mode = ["--dangerously-skip-permissions"]
        if allowed is not None:
            rules = [f"Bash({command}{rest})" for command in allowed for rest in ("", " *")]
            mode = ["--permission-mode", "acceptEdits", "--allowedTools", *rules]
        # EnterWorktree would move its work out of the tree, and a background task would keep it alive.
        withheld = ["EnterWorktree"] if web else ["EnterWorktree", "WebSearch", "WebFetch"]
        launch = self._launch(["--disallowedTools", *withheld, *mode], "BACKGROUND_TASKS", "AUTO_MEMORY")
        return launch if web else Launch(launch.args, {**launch.env, "ENABLE_CLAUDEAI_MCP_SERVERS": "false"})

    def judge(self, schema: dict[str, Any], folder: Path) -> Launch:
        alone = ["--safe-mode", "--strict-mcp-config", "--tools", "Read,Grep,Glob"]
        answer = ["--permission-mode", "dontAsk", "--json-schema", json.dumps(schema)]
        return self._launch([*alone, *answer], "ATTACHMENTS")  # an @path in a patch would pull that file in

    def _launch(self, args: list[str], *disabled: str) -> Launch:
        agent = self.agent
        env: dict[str, str | None] = {f"CLAUDE_CODE_DISABLE_{feature}": "1" for feature in disabled}
        if agent.effort:
            env["CLAUDE_CODE_EFFORT_LEVEL"] = None  # it would override the flag
        chosen = [*option("--model", agent.model), *option("--effort", agent.effort), *agent.args]
        return Launch([*_HEADLESS, *args, *chosen], env)

    def read(self, record: dict[str, Any]) -> None:
        match record:
            case {"type": "system", "subtype": "init"}:
                self.started, self.model = True, self.model or record.get("model")
            case {"type": "system", "subtype": "api_retry"}:
                self.retries(f"retrying after {record.get('error_status') or ''} {record.get('error')}")
            case {"type": "rate_limit_event", "rate_limit_info": {"status": status}}:
                self._plan_is_spent = status == "rejected"
            case {"type": "assistant", "error": str(kind)}:
                self._refused = _CAUSES.get(kind)
            case {"type": "assistant", "message": message} if message.get("model") != "<synthetic>":
                self._message(message, is_main=not record.get("parent_tool_use_id"))
            case {"type": "user", "message": {"content": list(blocks)}}:
                for block in (block for block in blocks if block["type"] == "tool_result"):
                    self.emit("output", _text(block), status="failed" if block.get("is_error") else None)
            case {"type": "stream_event", "event": {"type": "message_delta", "usage": usage}}:
                self._output = (self._output or 0) + usage["output_tokens"]
                self.used(context_tokens=sum(self._context.values()), output_tokens=self._output)
            case {"type": "result"}:
                self._result(record)

    def _message(self, message: dict[str, Any], is_main: bool) -> None:
        self.heard_from_model()
        self._refused = None
        self.model = message.get("model", self.model) if is_main else self.model
        for block in message["content"]:
            match block:
                case {"type": "text", "text": str(text)}:
                    self.summary = text if is_main else self.summary
                    self.emit("message", text)
                case {"type": "thinking", "thinking": str(text)} if text:
                    self.emit("thinking", text)
                case {"type": "tool_use", "name": "Bash", "input": arguments}:
                    self.ran(block["id"], str(arguments.get("command")))
                case {"type": "tool_use", "name": name, "input": arguments} if name in _EDITS:
                    self.emit("edit", str(arguments.get("file_path") or arguments.get("notebook_path")))
                case {"type": "tool_use", "name": name, "input": arguments}:
                    self.emit("tool", described(name, arguments))
        # A message's output_tokens is a placeholder, so they stay unknown until the result.
        self._context[message["id"]] = sum(message["usage"].get(key) or 0 for key in _CONTEXT)
        self.used(context_tokens=sum(self._context.values()), output_tokens=self._output)

    def _result(self, record: dict[str, Any]) -> None:
        text = str(record.get("result") or "")
        if record.get("subtype") == "error_max_structured_output_retries":
            self.summary = ""  # a judge's bad answer, which is asked for once more
            self.end()
        elif record.get("is_error"):
            error = text or "; ".join(map(str, record.get("errors") or [record.get("subtype")]))
            self.end(error, "usage_limit" if self._plan_is_spent else self._refused)
            if not text:
                self.cause = None  # its own stop, such as a turn limit, and not the provider's
        elif record.get("num_turns") == 0 and not self.answered:
            self.end(f"the prompt never reached the model: {text}", "start")
        else:
            answer = record.get("structured_output")
            self.summary = text if answer is None else json.dumps(answer)
            self.end()
        self.denials = len(record.get("permission_denials") or ())
        cost = record.get("total_cost_usd")
        self.used(**{**self.usage, "cost_usd": cost})
        models = record["modelUsage"].values()  # unlike `usage`, it counts sub-agents
        self.used(
            context_tokens=sum(model.get(key, 0) for model in models for key in _TOTAL_CONTEXT),
            output_tokens=sum(model.get("outputTokens", 0) for model in models),
            cost_usd=cost,
        )

    @classmethod
    def login(cls, ask: Ask, env: Mapping[str, str]) -> Login:
        try:
            status = dict(json.loads(ask("auth", "status").stdout))
        except (TypeError, ValueError):
            return Login(
                "unknown", "unknown", warning="`claude auth status` gave no answer: is it up to date?"
            )
        if not status.get("loggedIn"):
            return Login("not logged in", "unknown", "claude is not logged in: run `claude auth login`")
        method, provider = str(status.get("authMethod")), status.get("apiProvider") or "firstParty"
        account = "an API key" if "key" in method.lower() else "your subscription"
        return Login(f"logged in ({method})", account if provider == "firstParty" else provider)

    @classmethod
    def refusal(cls, env: Mapping[str, str]) -> str | None:
        # The CLI itself accepts root where the user has declared a sandbox. We never declare one.
        if os.geteuid() == 0 and env.get("IS_SANDBOX") != "1":
            return (
                "Claude Code refuses full-auto as root: run as another user, or use its restricted mode "
                "with `sandboxed: true`, --pairmark-sandboxed or `pairmark --sandboxed`"
            )
        return None


def _text(block: dict[str, Any]) -> str:
    content = block.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
