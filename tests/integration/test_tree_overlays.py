"""Where every step is sealed, large dependencies are mounted, and behave as copies do."""

import subprocess
import sys

import pytest
from sample import COMMENT, FIX, fingerprint
from sealed import need_a_sandbox

from pytest_pairmark.sandbox import backend
from pytest_pairmark.workspace import originals

pytestmark = pytest.mark.thorough


@pytest.fixture(autouse=True)
def overlays(monkeypatch):
    need_a_sandbox()
    if not backend().overlays:
        pytest.skip("overlays need bubblewrap 0.11")
    monkeypatch.setattr(originals, "_SMALL_COUNT", 0)


def test_mounted_dependencies_lead_to_the_tree_and_keep_no_change(repo):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    (site,) = repo.path.glob(".venv/lib/*/site-packages")
    (site / "__editable__.calc.pth").write_text(f"{repo.path}/src\n")
    repo.commit({".gitignore": ".venv\n", "pyproject.toml": "", "src/calc.py": "ANSWER = 41\n"})
    repo.write({"node_modules/dep/value": "old\n", "node_modules/gone/value": "old\n"})
    (repo.path / "node_modules/linked").symlink_to(repo.path / "src")
    before = fingerprint(repo.path / "node_modules"), fingerprint(repo.path / ".venv")
    spoil = "echo new > node_modules/dep/value && rm -r node_modules/gone && mkdir node_modules/gone"
    check = (
        "grep -q '/node_modules .* - overlay ' /proc/self/mountinfo"
        " && grep old node_modules/dep/value && grep old node_modules/gone/value"
        " && grep 42 node_modules/linked/calc.py && python -I -c 'import calc; assert calc.ANSWER == 42'"
    )
    agents = {"fixes": f"{spoil} && echo 'ANSWER = 42' > src/calc.py", "useless": COMMENT}
    race = repo.race(agents, checks={"test": check}, seal=True)
    assert [attempt.solved for attempt in race.attempts] == [True, False]
    assert [file.path for file in race.attempts[0].files] == ["src/calc.py"]
    assert (fingerprint(repo.path / "node_modules"), fingerprint(repo.path / ".venv")) == before


def test_a_change_below_a_mount_is_an_error_and_no_verdict(repo, monkeypatch):
    repo.write({"node_modules/dep/value": "old\n"})
    # In place of the private copy, the user installs something.
    reinstall = {"node_modules/dep/value": "newer\n"}
    monkeypatch.setattr(originals.LiveOriginal, "keep_copy_soon", lambda original: repo.write(reinstall))
    race = repo.race({"a": FIX}, seal=True)
    assert (race.outcome, race.winner) == ("error", None)
    assert "node_modules/dep/value changed after the run had started" in race.message
