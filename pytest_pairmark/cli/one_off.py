"""The task that `pairmark "task"` races, with the repo's defaults."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any, get_args

from ..agents import CLIS
from ..errors import PairmarkError
from ..model import Overrides, Seal, Task
from ..selection import ONE_OFF_FOLDER
from ..step.conftests import Conftests
from ..tasks.document import as_yaml
from ..tasks.loader import Loader
from ..workspace.scratch import scratch_folder
from .project import Project

_TRUE = ("1", "on", "t", "true", "y", "yes")  # as pytest reads an ini option


def lineup_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--agents", metavar="A,B", help="who races (default: claude,codex)")
    parser.add_argument(
        "--judges", metavar="A,B", help="who judges (default: the agents' CLIs); none for none"
    )
    parser.add_argument("--sandboxed", action="store_true", help="use the CLIs' restricted modes")
    parser.add_argument("--seal", choices=get_args(Seal), help="keep agents to their trees (default: auto)")


def overrides_of(options: Namespace, project: Project) -> Overrides:
    def names(role: str) -> list[str] | None:
        given = getattr(options, role)
        text = project.ini.get(f"pairmark_{role}") if given is None else given
        return None if text is None else [name for name in text.replace(",", " ").split() if name != "none"]

    if names("agents") == []:
        raise PairmarkError("--agents is empty: name one or more, such as claude,codex")
    sandboxed = options.sandboxed or project.ini.get("pairmark_sandboxed", "").lower() in _TRUE
    return Overrides(agents=names("agents"), judges=names("judges"), sandboxed=sandboxed, seal=options.seal)


def preview(project: Project, keys: dict[str, Any], overrides: Overrides, conftests: Conftests) -> Task:
    """What these keys would mean, without writing to the repo."""
    with scratch_folder() as scratch:
        path = scratch / ONE_OFF_FOLDER / "task.yaml"
        path.parent.mkdir(parents=True)
        path.write_text(as_yaml({**keys, "repo": str(project.top)}), encoding="utf-8")
        loader = Loader([*project.folders, path.parent], CLIS, overrides)
        try:
            return loader.load(path, conftests.hooks(project.hook_folder).roles())
        except PairmarkError as error:
            raise PairmarkError(_as_typed(str(error), path)) from None


def _as_typed(message: str, path: Path) -> str:
    """The user typed options, and has never seen this file."""
    rows = (row.partition(": ")[2] if row.startswith(str(path)) else row for row in message.split("\n"))
    return "\n".join(rows).replace("--pairmark-", "--")
