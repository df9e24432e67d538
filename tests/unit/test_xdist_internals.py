"""pytest_plugin/scheduling.py builds on parts of xdist that it does not promise to keep."""

import inspect
from types import SimpleNamespace

from xdist.dsession import DSession
from xdist.scheduler import LoadScheduling


def test_xdist_still_has_what_our_scheduler_uses():
    config = SimpleNamespace(getvalue=lambda name: ["popen"], getoption=lambda name: None)
    scheduler = LoadScheduling(config)
    used = ["_check_nodes_have_same_collection", "collection", "node2collection", "node2pending", "pending"]
    missing = [name for name in used if not hasattr(scheduler, name)]
    assert missing == [], "xdist has changed: adapt OneAtATime in pytest_plugin/scheduling.py"
    assert not inspect.signature(scheduler._check_nodes_have_same_collection).parameters


def test_xdist_still_replaces_a_crashed_worker_where_we_expect():
    assert "self._clone_node(node)" in inspect.getsource(DSession.worker_errordown)
    assert "self._active_nodes" in inspect.getsource(DSession.__init__)
