"""Every suite of tests that a repo's files tell of, with the commands that may run it."""

import posixpath
from dataclasses import dataclass
from pathlib import Path

from ..model import Check
from ..runners.protocol import Read
from . import ECOSYSTEMS
from .checks import from_workdir, own_tests, scripted_tests, tested_projects
from .workflows import commands_in_ci

_MOST_COMMANDS = 5


@dataclass(frozen=True)
class Suite:
    name: str  # for its check
    folder: str  # from the top of the repo
    suffixes: tuple[str, ...]  # of its test files; none for a script, which may run any
    commands: dict[str, str]  # the likeliest first: for the workdir, and as it runs in `folder`
    stands_alone: bool  # it is no member of a workspace, so agents may as well start in its folder

    @property
    def checks(self) -> list[Check]:
        return [Check(name=self.name, run=command) for command in self.commands]


def suites_in(workdir: Path, top: Path, read: Read) -> list[Suite]:
    """Those of the workdir itself come first."""
    suites = []
    for project in [workdir, *tested_projects(workdir, top)]:
        folder = posixpath.normpath(project.relative_to(top))
        declared = [*commands_in_ci(top, folder, read), *(each.run for each in scripted_tests(project))]
        tests = own_tests(project, top)
        owners = {each.run: owner for owner in ECOSYSTEMS for each in owner.detect(project, top)}
        for tool, run in [(each.tool, each.run) for each in tests] or [("", run) for run in declared[:1]]:
            others = [command for each in ECOSYSTEMS for command in each.other_test_commands(project)]
            commands = list(dict.fromkeys([run, *declared, *(others if tool == "python" else ())]))
            parts = ["test", str(project.relative_to(workdir)), tool if len(tests) > 1 else "."]
            suites.append(
                Suite(
                    name=":".join(part for part in parts if part != "."),
                    folder=folder,
                    suffixes=owners[run].suffixes if run in owners else (),
                    commands={
                        from_workdir(each, project, workdir, top): each for each in commands[:_MOST_COMMANDS]
                    },
                    stands_alone=not any(each.workspace_of(project, top) for each in ECOSYSTEMS),
                )
            )
    return suites
