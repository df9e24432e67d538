"""Dealing races to xdist workers one at a time.

xdist's default hands out runs of neighbouring items, which can put every race on one worker.
"""

from typing import Any

from xdist.scheduler import LoadScheduling

_HAND = 2  # a worker starts an item only once it knows its next


class OneAtATime(LoadScheduling):
    def schedule(self) -> None:
        if self.collection is None:
            if not self._check_nodes_have_same_collection():
                return
            self.collection = next(iter(self.node2collection.values()))
            self.pending[:] = self._order(self.collection)
            for node in self.nodes:
                self._send_tests(node, 1)
        for node in self.nodes:
            self.check_schedule(node)

    def check_schedule(self, node: Any, duration: float = 0) -> None:
        if node.shutting_down or node not in self.node2collection:
            return
        self._send_tests(node, _HAND - len(self.node2pending[node]))
        if len(self.node2pending[node]) < _HAND:
            node.shutdown()

    def _order(self, collection: list[str]) -> list[int]:
        """Races first: they take longest."""
        suffixes = (".yaml", ".yml")
        return sorted(
            range(len(collection)),
            key=lambda i: not collection[i].partition("::")[0].lower().endswith(suffixes),
        )
