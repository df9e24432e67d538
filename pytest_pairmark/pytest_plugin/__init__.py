"""All that knows pytest. It is loaded only when races are asked for."""

import gc
from pathlib import Path

import pytest

from ..engine import builtin
from ..engine.host import Host
from ..errors import PairmarkError
from ..selection import git_top
from ..text import plain
from .collect import Collector
from .controller import Controller
from .link import connect


def start(config: pytest.Config, folders: list[Path], wanted: list[Path]) -> None:
    """Register the controller's half, the racing half, or in a serial run both."""
    home = (git_top(wanted[0]) or config.rootpath).resolve()
    config.pluginmanager.register(builtin, "pairmark-builtin")
    if hasattr(config, "workerinput"):
        gc.freeze()  # or each worker scans all that it has imported, several times, as it starts and ends
        collector = Collector(config, folders, wanted, *connect(config.workerinput, home))
    else:
        try:
            controller = Controller(config, home)
        except PairmarkError as error:
            raise pytest.UsageError(plain(str(error))) from None
        config.pluginmanager.register(controller, "pairmark-controller")
        desk = controller.desk
        collector = Collector(
            config, folders, wanted, controller.terms, desk, Host(desk, home, desk.folder), None
        )
    config.pluginmanager.register(collector, "pairmark-collector")
