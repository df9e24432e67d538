"""All that knows pytest. It is loaded only when races are asked for."""

from pathlib import Path

import pytest

from ..errors import PairmarkError
from ..run.worker import Worker
from ..selection import git_top
from ..step import builtin
from ..text import plain
from .collect import Collector


def start(config: pytest.Config, folders: list[Path], wanted: list[Path]) -> None:
    """Register the collector, and the controller too unless this is an xdist worker."""
    home = (git_top(wanted[0]) or config.rootpath).resolve()
    config.pluginmanager.register(builtin, "pairmark-builtin")
    if hasattr(config, "workerinput"):
        from .remote import connect  # a serial run starts sooner without it

        worker = connect(config.workerinput, home)
    else:
        from .controller import Controller  # workers start sooner without it

        try:
            controller = Controller(config, home)
        except PairmarkError as error:
            raise pytest.UsageError(plain(str(error))) from None
        config.pluginmanager.register(controller, "pairmark-controller")
        worker = Worker(controller.coordinator, controller.files, controller.options)
    config.pluginmanager.register(Collector(config, home, folders, wanted, worker), "pairmark-collector")
