"""Claude Code."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import offered_flags
from ...model import Agent, Cause
from ..cli import Cli, Launch, option
from ..models import is_same_model
from ..progress import Usage
from ..resets import unix_time
from .setup import SETTINGS_FILES, ClaudeSetup

_NO_OWN_SANDBOX = json.dumps({"sandbox": {"enabled": False}})
_HEADLESS = ["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]
_EDITS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_SUB_AGENTS = ("Task", "Agent")  # these tools wait for the provider themselves
# By the `error` of a failed request. For any other, its status and words give the cause.
_CAUSES: dict[str, Cause] = {
    "authentication_failed": "login",
    "cloud_credential_error": "login",
    "oauth_org_not_allowed": "login",
    "verification_required": "login",
    "account_on_hold": "usage_limit",
    "billing_error": "usage_limit",
    "overloaded": "outage",
    "rate_limit": "outage",
    "server_error": "outage",
}
# The values of `terminal_reason`, `subtype` and `error` with which it stops by its own doing.
_OWN_STOPS = {
    "blocking_limit",
    "budget_exhausted",
    "error_max_budget_usd",
    "error_max_turns",
    "hook_stopped",
    "image_error",
    "malformed_tool_use_exhausted",
    "max_output_tokens",
    "max_turns",
    "prompt_too_long",
    "rapid_refill_breaker",
    "stop_hook_prevented",
}


class Claude(Cli):
    name = "claude"
    package = "@anthropic-ai/claude-code"
    setup = ClaudeSetup
    reports_cost = True
    takes_effort = True
    makes_a_sandbox = False
    transcripts = ".claude"
    instruction_file = "CLAUDE.md"
    settings_files = SETTINGS_FILES
    always_loads = ()
    signature = (
        ("claude|anthropic|opus|sonnet|haiku", r"claude|anthropic|(?:opus|sonnet|haiku)[ -]\d[\w.-]*"),
    )
    litter = (
        "**/.claude/agent-memory/",
        "**/.claude/agent-memory-local/",
        "**/.claude/agent-registry.json",
        "**/.claude/checkpoints/",
        "**/.claude/mailbox/",
        "**/.claude/scheduled_tasks.*",
        "**/.claude/settings.local.json",
        "**/.claude/worktrees/",
    )

    def __init__(self, agent: Agent, emit: Callable[..., None]) -> None:
        super().__init__(agent, emit)
        self._messages_seen: set[str] = set()  # each block of a message repeats its usage
        self._request_error: str | None = None  # of the last request, if it failed
        self._plan_is_spent = False
        self._resets_at: float | None = None

    @classmethod
    def refusal(cls, env: Mapping[str, str]) -> str | None:
        # The CLI itself accepts root where the user has declared a sandbox. We never declare one.
        if os.geteuid() == 0 and env.get("IS_SANDBOX") != "1":
            ways = " or ".join(["`sandboxed: true`", *offered_flags("sandboxed")])
            return (
                "Claude Code refuses full-auto as root: run as another user, or use its restricted mode "
                f"with {ways}"
            )
        return None

    def contestant(self, allowed: Sequence[str] | None, web: bool, folder: Path) -> Launch:
        withheld = ["EnterWorktree"]  # it would move its work out of the tree
        env: dict[str, str | None] = {
            "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # one would keep it alive
            "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
        }
        if not web:
            withheld += ["WebSearch", "WebFetch"]
            env["ENABLE_CLAUDEAI_MCP_SERVERS"] = "false"
        if allowed is None:
            mode = ["--dangerously-skip-permissions"]
        else:
            mode = ["--permission-mode", "acceptEdits", "--allowedTools"]
            for command in allowed:
                mode += [f"Bash({command})", f"Bash({command} *)"]
        if ClaudeSetup.of(self.agent, self.workdir).has_own_sandbox and not self.sandbox.nests:
            mode += ["--settings", _NO_OWN_SANDBOX]  # each command would fail to start
        return self._launch(["--disallowedTools", *withheld, *mode], env)

    def judge(self, schema: dict[str, Any], folder: Path) -> Launch:
        alone = ["--safe-mode", "--strict-mcp-config", "--tools", "Read,Grep,Glob"]
        answer = ["--permission-mode", "dontAsk", "--json-schema", json.dumps(schema)]
        # An @path in a patch would pull that file in.
        return self._launch([*alone, *answer], {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"})

    def _launch(self, mode: list[str], env: dict[str, str | None]) -> Launch:
        agent = self.agent
        if agent.effort:
            env["CLAUDE_CODE_EFFORT_LEVEL"] = None  # it would override the flag
        chosen = [*option("--model", agent.model), *option("--effort", agent.effort), *agent.args]
        return Launch([*_HEADLESS, *mode, *chosen], env)

    def read(self, record: dict[str, Any]) -> None:
        progress = self.progress
        match record:
            case {"type": "system", "subtype": "init"}:
                progress.asks_for(record.get("model"))
            case {"type": "system", "subtype": "api_retry", "usage_limit": {"resets_at": resets_at}}:
                progress.meets_limit("it began to wait for its usage limit to end", unix_time(resets_at))
            case {"type": "system", "original_model": str(asked), "fallback_model": str(serving)}:
                own_models = filter(None, [progress.asked_model, progress.model])
                if any(is_same_model(asked, model) for model in own_models):  # and not a sub-agent's
                    progress.is_rerouted(asked, serving)
            case {"type": "system", "subtype": "api_retry"}:
                status = record.get("error_status") or "none"
                progress.retries(f"retrying after {record.get('error')} (status {status})")
            case {"type": "rate_limit_event", "rate_limit_info": dict(plan)}:
                self._read_plan(plan)
            case {"type": "assistant", "error": str(kind)}:
                self._request_error = kind
            case {"type": "assistant", "message": message} if message.get("model") != "<synthetic>":
                self._read_message(message, is_main=not record.get("parent_tool_use_id"))
            case {"type": "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    if block["type"] == "tool_result":
                        progress.at_work.discard(block.get("tool_use_id"))
                        progress.gets_output(_text_of(block), failed=bool(block.get("is_error")))
            case {"type": "stream_event", "event": {"type": "message_delta", "usage": usage}}:
                progress.has_used(progress.usage + Usage(output_tokens=usage["output_tokens"]))
            case {"type": "result"}:
                self._read_ending(record)
                self._read_totals(record)

    def _read_plan(self, plan: dict[str, Any]) -> None:
        is_spent = plan.get("status") == "rejected"
        pays_extra = bool(plan.get("isUsingOverage") or plan.get("overageInUse"))
        self._plan_is_spent = is_spent and not pays_extra
        self._resets_at = unix_time(plan.get("resetsAt"))
        if pays_extra:
            self.uses_extra(self._resets_at if is_spent else None)

    def _read_message(self, message: dict[str, Any], is_main: bool) -> None:
        progress = self.progress
        progress.model_answers()
        self._request_error = None
        if is_main and not progress.rerouted:
            progress.model = message.get("model", progress.model)
        for block in message["content"]:
            if block.get("type") == "tool_use" and block.get("name") not in _SUB_AGENTS:
                progress.at_work.add(block.get("id"))
            match block:
                case {"type": "text", "text": str(text)} if is_main:
                    progress.says(text)
                case {"type": "text", "text": str(text)}:
                    progress.emit("message", text)  # a sub-agent's words are no summary
                case {"type": "thinking", "thinking": str(text)} if text:
                    progress.thinks(text)
                case {"type": "tool_use", "name": "Bash", "input": arguments}:
                    progress.runs(block["id"], str(arguments.get("command")))
                case {"type": "tool_use", "name": name, "input": arguments} if name in _EDITS:
                    progress.edits(str(arguments.get("file_path") or arguments.get("notebook_path")))
                case {"type": "tool_use", "name": name, "input": arguments}:
                    progress.calls(name, arguments)
        if message["id"] not in self._messages_seen:
            self._messages_seen.add(message["id"])
            progress.has_used(progress.usage + _context_of(message["usage"]))

    def _read_ending(self, result: dict[str, Any]) -> None:
        progress = self.progress
        text = str(result.get("result") or "")
        progress.denials = len(result.get("permission_denials") or ())
        if result.get("subtype") == "error_max_structured_output_retries":
            progress.summary = ""  # a judge's bad answer, which is asked for once more
            progress.finishes()
        elif result.get("is_error"):
            self._read_failure(result, text)
        elif result.get("num_turns") == 0 and not progress.answered:
            progress.gives_up(f"the prompt never reached the model: {text}")
        elif result.get("structured_output") is not None:
            progress.summary = json.dumps(result["structured_output"])
            progress.finishes()
        else:
            progress.summary = text or progress.summary
            progress.finishes()

    def _read_failure(self, result: dict[str, Any], text: str) -> None:
        progress = self.progress
        reason, subtype = result.get("terminal_reason"), result.get("subtype")
        error = text or "; ".join(map(str, result.get("errors") or [subtype]))
        # Where a request failed for good, the subtype is "success" all the same.
        request_failed = subtype == "success" or reason == "api_error" or self._request_error
        if _OWN_STOPS & {reason, subtype, self._request_error}:
            progress.gives_up(error)
        elif self._plan_is_spent or reason == "five_hour_line_reached":
            progress.provider_fails(error, cause="usage_limit", retry_at=self._resets_at)
        elif request_failed or text or progress.retrying or reason == "model_error":
            cause = _CAUSES.get(self._request_error or "")
            progress.provider_fails(error, cause=cause, status=result.get("api_error_status"))
        else:
            progress.gives_up(error)

    def _read_totals(self, result: dict[str, Any]) -> None:
        progress = self.progress
        progress.has_used(replace(progress.usage, cost_usd=result.get("total_cost_usd")))
        total = Usage(0, 0, 0, progress.usage.cost_usd)
        for name, model in result["modelUsage"].items():  # unlike `usage`, it counts sub-agents
            cached = model.get("cacheReadInputTokens", 0)
            fresh = model.get("inputTokens", 0) + model.get("cacheCreationInputTokens", 0)
            total += Usage(fresh + cached, cached, model.get("outputTokens", 0))
            if model.get("costBasis") != "unknown":
                continue
            if self.agent.price:
                total = replace(total, cost_usd=None)
            else:
                progress.note(f"Claude Code has no price for {name}, so its cost is a guess: give a `price`.")
        progress.has_used(total)


def _context_of(usage: dict[str, Any]) -> Usage:
    """What one message read. Its `output_tokens` is a placeholder, so they are unknown until the result."""
    cached = usage.get("cache_read_input_tokens") or 0
    fresh = (usage.get("input_tokens") or 0) + (usage.get("cache_creation_input_tokens") or 0)
    return Usage(fresh + cached, cached)


def _text_of(tool_result: dict[str, Any]) -> str:
    content = tool_result.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content)
