"""Write a commented races/ folder for this repo. No file is overwritten."""

import os
from argparse import ArgumentParser, Namespace
from textwrap import indent

from ..grading.detect import detect
from ..selection import is_task
from ..store import write_whole
from ..tasks.document import as_yaml
from ..text import plain
from .project import Project

_DEFAULTS = """\
# Values for every task in and below this folder. A task's own keys win.
agents: [claude, codex]
# To compare two models or instruction files:
# agents:
#   - {{name: today, cli: claude}}
#   - {{name: terse, cli: claude, files: {{CLAUDE.md: _variants/terse.md}}}}

# judges: [claude, codex]   # the default: one for each CLI among the agents
# sandboxed: true           # the CLIs' restricted modes. Full-auto agents can run any command as you.
# carry: [.env]             # ignored files that the checks need
# timeouts: {{agent: 20m, check: 10m, judge: 10m}}

{checks}"""

_EXAMPLE = """\
# One file is one task. `pytest {folder}/` races them all, and that uses your subscriptions.
# Replace this prompt with work that you need done.
prompt: |
  Find one small, real bug in this project. Fix it, and add a test that fails without the fix.

# Tests that the agents never see are the best evidence. The folder is laid over the top of the repo.
# hidden: _hidden/example
# expect:
#   solved: any   # or all, optional, or a list of agents
"""


def arguments(parser: ArgumentParser) -> None:
    pass


def main(options: Namespace) -> None:
    project = Project.here()
    folder = project.rootdir / project.folder_names[0]
    shown = os.path.relpath(folder)
    checks = {check.name: check.run for check in detect(project.top, project.top)}
    remark = "These checks were detected. Uncomment to change them." if checks else "No check was detected."
    listing = indent(as_yaml({"checks": checks or {"test": "./run-tests.sh"}}), "# ")
    existing = [*folder.glob("_defaults.*"), *(path for path in folder.rglob("*") if is_task(path, folder))]
    files = {
        "_defaults": _DEFAULTS.format(checks=f"# {remark}\n{listing}"),
        "example": _EXAMPLE.format(folder=folder.name),
    }
    for stem, text in files.items():
        if any((path.stem == "_defaults") == (stem == "_defaults") for path in existing):
            print(plain(f"{shown}/ has {'defaults' if stem == '_defaults' else 'tasks'} already."))
        else:
            write_whole(folder / f"{stem}.yaml", text)
            print(plain(f"Wrote {shown}/{stem}.yaml"))
    print("Next: write a prompt, check with `pairmark doctor`, and race with `pairmark run`.")
