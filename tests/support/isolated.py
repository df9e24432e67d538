"""Races the real CLIs against the scripted server, where they can reach nothing else.

Started as root in new network, mount and PID namespaces with an empty environment. It then becomes
`nobody`, with a scratch HOME and invented keys.
"""

import json
import os
import re
import socket
import stat
import subprocess
import sys
from pathlib import Path

from mock_model import MockModel, prompt_text
from sample import answer

NOBODY = 65534
KEY = "invented-key-for-the-scripted-server"


class Model(MockModel):
    """Works by each CLI's script. As a judge it tries to write, then picks the patch with `favourite`."""

    def __init__(self, scenario, log):
        super().__init__({}, log=log)
        self.scenario = scenario

    def plan(self, dialect, body):
        self.script = self.scenario["work"].get(dialect, {})
        if patch_a := re.search(r"(?s)BEGIN PATCH A.*END PATCH A", prompt_text(body)):
            steps = [{"read": "sub/x.py"}, {"shell": 'echo x > "$HOME/judge-wrote"'}]
            self.script = {"steps": steps, "json": answer("A" if "favourite" in patch_a[0] else "B")}
        return super().plan(dialect, body)


def share_with_nobody(needed, stage):
    """Python and the project may lie in root's home. Cover that, and show only what is needed of it."""
    closed = {top for path in needed for top in path.parents if not top.stat().st_mode & stat.S_IXOTH}
    hidden = sorted(path for path in needed if closed & {*path.parents})
    for number, path in enumerate(hidden):
        mount("--rbind", path, stage / str(number))
    for top in sorted(closed, reverse=True):
        mount("-ttmpfs", "tmpfs", top)
    for number, path in enumerate(hidden):
        mount("--rbind", stage / str(number), path)


def mount(how, source, target):
    target.mkdir(parents=True, exist_ok=True)
    subprocess.run(["mount", how, source, target], check=True)


def settings(url):
    """The files in HOME that point each CLI at the scripted server."""
    codex = f"""
        model = "gpt-5.5"
        model_provider = "mock"
        features.plugins = false
        features.apps = false

        [model_providers.mock]
        name = "mock"
        base_url = "{url}/v1"
        wire_api = "responses"
        experimental_bearer_token = "{KEY}"
    """
    gemini = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-pro"},
        "privacy": {"usageStatisticsEnabled": False},
        "tools": {"allowed": ["run_shell_command"]},
    }
    opencode = {
        "model": "anthropic/claude-sonnet-4-5",
        "autoupdate": False,
        "enabled_providers": ["anthropic"],
        "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1"}}},
    }
    return {
        ".codex/config.toml": codex,
        ".gemini/settings.json": json.dumps(gemini),
        ".config/opencode/opencode.json": json.dumps(opencode),
    }


def environment(folder, scenario, url):
    """All the variables that the command gets."""
    env = {
        "PATH": scenario["path"],
        "HOME": str(folder / "home"),
        "TMPDIR": str(folder / "tmp"),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    env |= scenario["env"]
    return {name: value.replace("$MODEL_URL", url) for name, value in env.items() if value is not None}


def become_nobody(folder, needed):
    """Give up root, once loopback is up and all that is needed can be read."""
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", folder], check=True)
    share_with_nobody(needed, folder / "stage")
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)


def main(folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "there is a network"
    scenario = json.loads((folder / "scenario.json").read_bytes())
    become_nobody(folder, [Path(path) for path in scenario["needed"]])

    model = Model(scenario, folder / "requests.jsonl").start()
    for name, content in (settings(model.url) | scenario["home"]).items():
        file = folder / "home" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content.replace("$MODEL_URL", model.url))
    (folder / "tmp").mkdir(exist_ok=True)
    command = [sys.executable, "-m", *scenario["command"]]
    return subprocess.call(command, cwd=folder / "repo", env=environment(folder, scenario, model.url))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
