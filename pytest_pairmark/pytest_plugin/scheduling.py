"""Dealing races to xdist workers one at a time.

xdist's default hands out runs of neighbouring items, which can put every race on one worker. This is the
only file that calls a private method of xdist.
"""

from itertools import islice
from typing import Any

import pytest
from execnet.gateway_bootstrap import HostNotFound
from xdist.scheduler import LoadScheduling

from ..selection import TASK_SUFFIXES

_ITEMS_HELD = 2  # a worker starts an item only once it knows its next


def go_on_without_lost_hosts(config: pytest.Config) -> None:
    """xdist replaces a crashed worker on the same host, and ends the whole run if that cannot be reached."""
    session: Any = config.pluginmanager.get_plugin("dsession")
    clone_node = session._clone_node

    def clone_if_reachable(node: Any) -> None:
        try:
            clone_node(node)
        except (HostNotFound, OSError, EOFError):
            session.report_line(f"cannot reach the host of {node.gateway.id}: going on without it")
            session.sched.awaits_replacements = False
            others = session._active_nodes - {node}
            if all(other.shutting_down for other in others) and not session.sched.tests_finished:
                session.shouldstop = "no worker is left for the remaining races"

    session._clone_node = clone_if_reachable


class OneAtATime(LoadScheduling):
    """Each worker gets its items in their order, as a race may wait for earlier ones to end.

    What a crashed worker held thus goes to its replacement, and never behind a race that waits for it.
    """

    awaits_replacements = True

    def schedule(self) -> None:
        if self.collection is None:
            if not self._check_nodes_have_same_collection():  # private; it also reports the difference
                return
            self.collection = next(iter(self.node2collection.values()))
            self.pending[:] = sorted(range(len(self.collection)), key=self._priority)
            for node in self.nodes:
                self._deal(node, 1)
        for node in self.nodes:
            self.check_schedule(node)

    def check_schedule(self, node: Any, duration: float = 0) -> None:
        if node.shutting_down or node not in self.node2collection:
            return
        self._deal(node, _ITEMS_HELD - len(self.node2pending[node]))
        if len(self.node2pending[node]) < _ITEMS_HELD:
            node.shutdown()

    def remove_node(self, node: Any) -> str | None:
        crashed_item = super().remove_node(node)
        # xdist puts what a crashed worker held last, but a decision waits for the races in their order.
        self.pending.sort(key=self._priority)
        return crashed_item

    def _deal(self, node: Any, number: int) -> None:
        held = self.node2pending[node]
        offered = iter(self.pending)
        if held and self.awaits_replacements:
            offered = (index for index in offered if self._priority(index) > self._priority(held[-1]))
        if dealt := list(islice(offered, number)):
            for index in dealt:
                self.pending.remove(index)
            held += dealt
            node.send_runtest_some(dealt)

    def _priority(self, index: int) -> tuple[bool, int]:
        """Races first, as they take longest. Otherwise in the order of collection."""
        assert self.collection
        path = self.collection[index].partition("::")[0]
        return not path.lower().endswith(TASK_SUFFIXES), index
