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
    codex = (
        'model = "gpt-5.5"\nmodel_provider = "mock"\nfeatures.plugins = false\nfeatures.apps = false\n'
        f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\nwire_api = "responses"\n'
        f'experimental_bearer_token = "{KEY}"\n'
    )
    gemini = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"}}
    gemini |= {"privacy": {"usageStatisticsEnabled": False}, "tools": {"allowed": ["run_shell_command"]}}
    opencode = {
        "model": "anthropic/claude-sonnet-4-5",
        "autoupdate": False,
        "enabled_providers": ["anthropic"],
    }
    opencode |= {"provider": {"anthropic": {"options": {"baseURL": f"{url}/v1"}}}}
    return {
        ".codex/config.toml": codex,
        ".gemini/settings.json": json.dumps(gemini),
        ".config/opencode/opencode.json": json.dumps(opencode),
    }


def main(folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "there is a network"
    scenario = json.loads((folder / "scenario.json").read_bytes())
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", folder], check=True)
    share_with_nobody([*map(Path, scenario["needed"])], folder / "stage")
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)

    model = Model(scenario, folder / "requests.jsonl").start()
    for name, content in (settings(model.url) | scenario["home"]).items():
        (folder / "home" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "home" / name).write_text(content.replace("$MODEL_URL", model.url))
    (folder / "tmp").mkdir(exist_ok=True)
    quiet = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "PYTHONDONTWRITEBYTECODE"]
    quiet += [f"OPENCODE_DISABLE_{name}" for name in ("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")]
    env = {
        "PATH": scenario["path"],
        "HOME": folder / "home",
        "TMPDIR": folder / "tmp",
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        **dict.fromkeys(["ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"], model.url),
        **dict.fromkeys(["ANTHROPIC_API_KEY", "GEMINI_API_KEY"], KEY),
        **dict.fromkeys(quiet, "1"),
    }
    for name, value in scenario["env"].items():
        if value is None:
            del env[name]
        else:
            env[name] = value.replace("$MODEL_URL", model.url)
    return subprocess.call([sys.executable, "-m", *scenario["command"]], cwd=folder / "repo", env=env)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
