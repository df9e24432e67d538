import shutil
import subprocess

import pytest
from sample import FIX, say, unless_missing


@pytest.fixture
def sandbox():
    """Skips the test where bubblewrap does not work."""
    probe = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if not shutil.which("bwrap") or subprocess.run(probe, capture_output=True).returncode:
        unless_missing("sealing needs a working bubblewrap")


@pytest.fixture
def codex(repo):
    """A stand-in for Codex that solves the sample's task, and needs no file from outside a seal."""
    message = {"type": "item.completed", "item": {"id": "1", "type": "agent_message", "text": "Done."}}
    end = {"type": "turn.completed", "usage": {"input_tokens": 900, "output_tokens": 100}}
    repo.fake_cli("codex", work=f"{FIX}; {say(message)}; {say(end)}; exit", sealable=True)
