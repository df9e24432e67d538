"""The task that `pairmark "task"` races, with the repo's defaults."""

from typing import Any

from ..agents import CLIS
from ..errors import PairmarkError
from ..model import Overrides, Task
from ..selection import ONE_OFF_FOLDER
from ..step.conftests import Conftests
from ..tasks.document import TaskFileError, as_yaml
from ..tasks.loader import Loader
from ..workspace.scratch import scratch_folder
from .project import Project


def preview(project: Project, keys: dict[str, Any], overrides: Overrides, conftests: Conftests) -> Task:
    """What these keys would mean, without writing to the repo."""
    with scratch_folder() as scratch:
        path = scratch / ONE_OFF_FOLDER / "task.yaml"
        path.parent.mkdir(parents=True)
        path.write_text(as_yaml({**keys, "repo": str(project.top)}), encoding="utf-8")
        loader = Loader([*project.folders, path.parent], CLIS, overrides)
        try:
            return loader.load(path, conftests.hooks(project.hook_folder).roles())
        except TaskFileError as error:
            if error.path == path:  # the user typed options, and has never seen this file
                raise PairmarkError(error.problem) from None
            raise
