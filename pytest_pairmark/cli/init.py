"""Write a commented races/ folder for this repo. No file is overwritten."""

import os
from argparse import ArgumentParser, Namespace
from textwrap import indent

from ..ecosystems.checks import detect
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

# A seal keeps agents and judges from your checkout, the hidden tests and the network.
# network: [example.org]    # more hosts that a sealed agent may reach
# pass_env: [DATABASE_URL]  # variables with secrets that the tests need

# judges: [claude, codex]   # the default: one for each CLI among the agents
# sandboxed: true           # the CLIs' restricted modes
# carry: [.env]             # ignored files that the checks need
# timeouts: {{agent: 20m, check: 10m, judge: 10m}}

# To guard against regressions in CI, save a baseline once, and compare each later run with it:
#   pairmark run --pairmark-save-baseline {folder}/_baseline.json
#   pairmark run --pairmark-baseline {folder}/_baseline.json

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
    if any(folder.glob("_defaults.*")):
        print(plain(f"{shown}/ has defaults already."))
    else:
        defaults = _DEFAULTS.format(folder=folder.name, checks=_commented_checks(project))
        write_whole(folder / "_defaults.yaml", defaults)
        print(plain(f"Wrote {shown}/_defaults.yaml"))
    if any(is_task(path, folder) for path in folder.rglob("*")):
        print(plain(f"{shown}/ has tasks already."))
    else:
        write_whole(folder / "example.yaml", _EXAMPLE.format(folder=folder.name))
        print(plain(f"Wrote {shown}/example.yaml"))
    print("Next: write a prompt, check with `pairmark doctor`, and race with `pairmark run`.")
    print("Or take tasks from the repo's history with `pairmark mine`, and `pairmark compare claude codex`.")


def _commented_checks(project: Project) -> str:
    """The `checks` key as a comment: with the detected checks, or with an example."""
    checks = {check.name: check.run for check in detect(project.top, project.top)}
    remark = "These checks were detected. Uncomment to change them."
    if not checks:
        checks = {"test": "./run-tests.sh"}
        remark = "No check was detected."
    return indent(f"{remark}\n{as_yaml({'checks': checks})}", "# ")
