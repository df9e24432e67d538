"""A scripted model server for coding-agent CLIs. Standard library only; binds to 127.0.0.1.

Speaks Anthropic Messages (Claude Code, OpenCode), OpenAI Responses (Codex) and Gemini.

A script is {"steps": [...], "final": "text"} or {"steps": [...], "json": {...}} (a judge).
One step is one model response:

    {"read": "a.py"}   {"shell": "cmd"}   {"write": {"path": P, "content": C}}
    {"edit": {"path": P, "old": "one whole line", "new": "..."}}
    {"tool": "Name", "input": {...}}      any tool, verbatim (a string input is a Codex custom tool)

Optional keys of a step: "say" (text before the call), "think", "args" (extra tool arguments),
"fault". The script's own "fault" applies to the final answer. A fault is one of
    {"status": 429, "body": {...}, "headers": {...}}   {"cut": true}   {"hang": seconds}
plus "times": N (default: every time). "variants": {"MARKER": script} picks another script when
MARKER occurs in the prompt, so one server can play contestant, judge and sub-agent.
The position in the script is recovered from the call ids that the CLI sends back, so retries are safe.
"""

import json
import re
import shlex
import sys
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def usage_for(n):
    """Disjoint token counts of step n ("output" includes "reasoning")."""
    return {"fresh": 100 + n, "cache_read": 1000 * n, "cache_write": 50, "output": 20 + n, "reasoning": 5}


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


TOOLS = {
    "claude": {"read": "Read", "shell": "Bash", "edit": "Edit", "write": "Write"},
    "opencode": {"read": "read", "shell": "bash", "edit": "edit", "write": "write"},
    "gemini": {"read": "read_file", "shell": "run_shell_command", "edit": "replace", "write": "write_file"},
}


def tool_call(dialect, step, cwd):
    """Translate a step into (tool name, arguments) for one CLI."""
    if "tool" in step:
        return step["tool"], step.get("input", {})
    kind = next(kind for kind in ("read", "shell", "edit", "write") if kind in step)
    value, extra = step[kind], step.get("args", {})
    if dialect == "codex":
        return codex_call(kind, value, extra)
    path, old, new = "file_path", "old_string", "new_string"
    if dialect == "opencode":
        path, old, new = "filePath", "oldString", "newString"
    if kind == "shell":
        args = {"command": value, "description": "Run a command"}
    elif kind == "read":
        args = {path: str(Path(cwd, value))}
    elif kind == "write":
        args = {path: str(Path(cwd, value["path"])), "content": value["content"]}
    else:
        args = {path: str(Path(cwd, value["path"])), old: value["old"], new: value["new"]}
        if dialect == "gemini":
            args["instruction"] = "Apply the edit"
    return TOOLS[dialect][kind], args | extra


def codex_call(kind, value, extra):
    """Codex reads through the shell, and writes with a patch."""
    if kind == "shell":
        return "exec_command", {"cmd": value, **extra}
    if kind == "read":
        return "exec_command", {"cmd": f"cat {shlex.quote(value)}", **extra}
    if kind == "edit":
        lines = [f"*** Update File: {value['path']}", "@@"]
        lines += [f"-{line}" for line in value["old"].splitlines()]
        lines += [f"+{line}" for line in value["new"].splitlines()]
    else:
        lines = [f"*** Add File: {value['path']}"]
        lines += [f"+{line}" for line in value["content"].splitlines()]
    return "apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def anthropic_events(body, reply):
    u = reply["usage"]
    usage = {
        "input_tokens": u["fresh"],
        "cache_read_input_tokens": u["cache_read"],
        "cache_creation_input_tokens": u["cache_write"],
        "output_tokens": 1,
    }
    yield {
        "type": "message_start",
        "message": {
            "id": "msg_" + reply["id"],
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [],
            "stop_reason": None,
            "stop_sequence": None,
            "usage": usage,
        },
    }
    blocks = []
    if reply["think"]:
        blocks.append(
            (
                {"type": "thinking", "thinking": "", "signature": ""},
                [
                    {"type": "thinking_delta", "thinking": reply["think"]},
                    {"type": "signature_delta", "signature": "bW9jaw=="},
                ],
            )
        )
    if reply["text"]:
        blocks.append(
            ({"type": "text", "text": ""}, [{"type": "text_delta", "text": t} for t in halves(reply["text"])])
        )
    if reply["call"]:
        name, args = reply["call"]
        blocks.append(
            (
                {"type": "tool_use", "id": "toolu_" + reply["call_id"], "name": name, "input": {}},
                [{"type": "input_json_delta", "partial_json": t} for t in halves(json.dumps(args))],
            )
        )
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "usage": {"output_tokens": u["output"]},
        "delta": {"stop_reason": "tool_use" if reply["call"] else "end_turn", "stop_sequence": None},
    }
    yield {"type": "message_stop"}


def responses_events(body, reply):
    rid, u, items = reply["id"], reply["usage"], []
    yield {"type": "response.created", "response": {"id": "resp_" + rid}}
    if reply["think"]:
        items.append(
            {
                "type": "reasoning",
                "id": "rs_" + rid,
                "summary": [{"type": "summary_text", "text": reply["think"]}],
            }
        )
    if reply["text"]:
        items.append(
            {
                "type": "message",
                "role": "assistant",
                "id": "msg_" + rid,
                "phase": "commentary" if reply["call"] else "final_answer",
                "content": [{"type": "output_text", "text": reply["text"]}],
            }
        )
    if reply["call"]:
        name, args = reply["call"]
        # Current models get one JavaScript tool, `exec`, instead of the plain tools ("code mode").
        if name in ("exec_command", "apply_patch", "write_stdin") and "exec" in tool_names(body):
            name, args = "exec", f"text(await tools.{name}({json.dumps(args)}));"
        item = {"call_id": "call_" + reply["call_id"], "name": name}
        if "." in name:
            item["namespace"], item["name"] = name.split(".")
        items.append(
            {"type": "custom_tool_call", "input": args, **item}
            if isinstance(args, str)
            else {"type": "function_call", "arguments": json.dumps(args), **item}
        )
    for index, item in enumerate(items):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    total_in = u["fresh"] + u["cache_read"] + u["cache_write"]
    yield {
        "type": "response.completed",
        "response": {
            "id": "resp_" + rid,
            "usage": {
                "input_tokens": total_in,
                "input_tokens_details": {
                    "cached_tokens": u["cache_read"],
                    "cache_write_tokens": u["cache_write"],
                },
                "output_tokens": u["output"],
                "output_tokens_details": {"reasoning_tokens": u["reasoning"]},
                "total_tokens": total_in + u["output"],
            },
        },
    }


def gemini_events(body, reply):
    u = reply["usage"]
    parts = [{"text": t} for t in halves(reply["text"] or "") if t]
    if reply["call"]:
        name, args = reply["call"]
        parts.append(
            {
                "functionCall": {"id": reply["call_id"], "name": name, "args": args},
                "thoughtSignature": "bW9jaw==",
            }
        )
    for part in parts[:-1]:
        yield {"candidates": [{"content": {"role": "model", "parts": [part]}}]}
    total_in = u["fresh"] + u["cache_read"] + u["cache_write"]
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts[-1:]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": total_in,
            "cachedContentTokenCount": u["cache_read"],
            "candidatesTokenCount": u["output"] - u["reasoning"],
            "thoughtsTokenCount": u["reasoning"],
            "totalTokenCount": total_in + u["output"],
        },
    }


def anthropic_message(events):
    """Fold the SSE events into the body of a non-streaming answer."""
    message, raw = events[0]["message"], {}
    for event in events:
        if event["type"] == "content_block_start":
            message["content"].append(event["content_block"])
        elif event["type"] == "content_block_delta":
            block, delta = message["content"][-1], event["delta"]
            for key in ("text", "thinking", "signature"):
                if key in delta:
                    block[key] += delta[key]
            if "partial_json" in delta:
                raw[event["index"]] = raw.get(event["index"], "") + delta["partial_json"]
        elif event["type"] == "message_delta":
            message.update(event["delta"])
            message["usage"].update(event["usage"])
    for index, text in raw.items():
        message["content"][index]["input"] = json.loads(text)
    return message


def tool_names(body):
    todo = list(body.get("tools") or [])
    todo += [
        t for item in body.get("input") or [] if item.get("type") == "additional_tools" for t in item["tools"]
    ]
    names = []
    for tool in todo:
        nested = tool.get("tools") or tool.get("functionDeclarations")
        if nested:
            todo.extend(nested)
        else:
            names.append(tool.get("name") or tool.get("type"))
    return names


def prompt_text(body):
    """What the user (or a parent agent) said, without tool calls and their results."""
    out = []
    for item in body.get("messages") or body.get("input") or body.get("contents") or []:
        if item.get("role") == "user" or item.get("type") == "agent_message":
            content = item.get("content") or item.get("parts") or []
            if isinstance(content, str):
                out.append(content)
            else:
                out += [part.get("text") or part.get("encrypted_content") or "" for part in content]
    return "\n".join(out)


class MockModel(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, script, port=0, cwd="", log=None):
        super().__init__(("127.0.0.1", port), Handler)
        self.script, self.cwd, self.log = script, cwd, log
        self.requests, self.fault_count, self.lock = [], Counter(), threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def start(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], ConnectionError):  # a killed CLI is expected
            super().handle_error(request, client_address)

    def plan(self, dialect, body):
        """Return (reply, fault) for one request."""
        script, lane, prompt = self.script, 0, prompt_text(body)
        for number, (marker, variant) in enumerate(self.script.get("variants", {}).items(), 1):
            if marker in prompt:
                script, lane = variant, number
        tools, steps = tool_names(body), script.get("steps", [])
        n = max((int(x) + 1 for x in re.findall(rf"mock{lane}s(\d+)e", json.dumps(body))), default=0)
        reply = {
            "id": f"{len(self.requests):04d}",
            "call_id": f"mock{lane}s{n}e",
            "usage": usage_for(n),
            "lane": lane,
            "step": n,
            "think": None,
            "text": None,
            "call": None,
        }
        if not tools and "json" not in script:  # a side request, such as a session title
            return {**reply, "text": script.get("side", "Mock title"), "step": None}, None
        step = steps[n] if n < len(steps) else {"fault": script.get("fault")}
        if n < len(steps):
            reply.update(
                think=step.get("think"), text=step.get("say"), call=tool_call(dialect, step, self.cwd)
            )
        elif "json" in script and "StructuredOutput" in tools and (n == len(steps) or script.get("insist")):
            reply["call"] = ("StructuredOutput", script["json"])
        else:
            reply["text"] = json.dumps(script["json"]) if "json" in script else script.get("final", "Done.")
        fault = step.get("fault")
        if fault:
            self.fault_count[lane, n] += 1
            if self.fault_count[lane, n] > fault.get("times", float("inf")):
                fault = None
        return reply, fault


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *args):
        pass

    def record(self, **fields):
        entry = {
            "time": time.time(),
            "method": self.command,
            "path": self.path,
            "headers": {k.lower(): v for k, v in self.headers.items()},
            **fields,
        }
        self.server.requests.append(entry)
        if self.server.log:
            with Path(self.server.log).open("a", encoding="utf-8") as log:
                log.write(json.dumps(entry) + "\n")

    def send_json(self, status, payload, headers=None):
        data = json.dumps(payload).encode()
        self.send_response(status)
        for key, value in {
            "content-type": "application/json",
            "content-length": len(data),
            **(headers or {}),
        }.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def do_GET(self):
        self.record()
        self.send_json(404, {"error": {"type": "not_found_error", "message": "not mocked"}})

    do_HEAD = do_CONNECT = do_GET  # as HTTPS_PROXY the mock logs and refuses every other host

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length") or 0))
        route = self.path.split("?")[0]
        if route.endswith("/messages"):
            is_opencode = "opencode" in self.headers.get("user-agent", "")
            dialect, render = "opencode" if is_opencode else "claude", anthropic_events
        elif route.endswith("/responses"):
            dialect, render = "codex", responses_events
        elif route.lower().endswith("generatecontent"):
            dialect, render = "gemini", gemini_events
        else:
            return self.do_GET()
        if not any(h in self.headers for h in ("authorization", "x-api-key", "x-goog-api-key")):
            self.record(fault={"status": 401})
            message = "Missing bearer or basic authentication in header"
            return self.send_json(401, {"error": {"type": "invalid_request_error", "message": message}})
        body = json.loads(raw)
        with self.server.lock:
            reply, fault = self.server.plan(dialect, body)
            self.record(cli=dialect, body=body, reply=reply, fault=fault)
        fault = fault or {}
        if "status" in fault:
            default = {"type": "error", "error": {"type": "api_error", "message": "mock failure"}}
            return self.send_json(fault["status"], fault.get("body", default), fault.get("headers"))
        time.sleep(fault.get("hang", 0))
        events = list(render(body, reply))
        if body.get("stream") or "stream" in route:
            return self.send_stream(events, cut=fault.get("cut"))
        if fault.get("cut"):
            self.close_connection = True
            return None
        return self.send_json(200, gemini_whole(events) if dialect == "gemini" else anthropic_message(events))

    def send_stream(self, events, cut):
        """Send server-sent events. With `cut`, drop the connection after half of them."""
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        if cut:
            events = events[: max(1, len(events) // 2)]
        for event in events:
            frame = f"data: {json.dumps(event)}\n\n"
            if "type" in event:
                frame = f"event: {event['type']}\n{frame}"
            self.wfile.write(b"%x\r\n%s\r\n" % (len(frame), frame.encode()))
        if cut:
            time.sleep(0.1)
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")


def gemini_whole(events):
    events[-1]["candidates"][0]["content"]["parts"] = [
        e["candidates"][0]["content"]["parts"][0] for e in events
    ]
    return events[-1]
