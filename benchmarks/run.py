"""What the harness costs. Run `python benchmarks/run.py [NAME...]` where the package is installed.

The sides of a comparison take turns, round after round, and their medians are compared.
`--against PYTHON` compares this version with the one that another Python has installed.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import psutil
from projects import project, shell, write_tasks

PLAIN_RECIPE = """
for tree in alpha beta base; do git worktree add -q --detach ../plain-$tree; done
for tree in alpha beta; do cp -a node_modules ../plain-$tree/; done
for tree in alpha beta; do echo $tree >> ../plain-$tree/edited; git -C ../plain-$tree diff HEAD; done
for tree in alpha beta base; do git worktree remove --force ../plain-$tree; done
"""
FAKE_CLI = """#!/bin/sh
echo "$0" >> edited
echo '{"type": "result", "is_error": false, "result": "Done."}'
"""


def pytest_of(python: str) -> str:
    return f"{shlex.quote(python)} -m pytest -q -p no:cacheprovider"


PYTEST = pytest_of(sys.executable)


def timed(command: str, cwd: Path, env: dict[str, str] | None = None) -> float:
    """Seconds until the command returns. What it still deletes afterwards is waited for off the clock."""
    os.sync()
    started = time.perf_counter()
    shell(command, cwd, env)
    seconds = time.perf_counter() - started
    while any(Path(tempfile.gettempdir()).glob("pairmark-*")):
        time.sleep(0.05)
    return seconds


def medians(rounds: int, *sides: Callable[[], float]) -> list[float]:
    return [
        median(column) for column in zip(*([side() for side in sides] for _ in range(rounds)), strict=True)
    ]


def batch(
    repo: Path, count: int, options: str = "", sleep: int = 0, seal: str = "false", pytest: str = PYTEST
) -> float:
    """Unsealed unless asked, as the recipes that it is compared with are."""
    write_tasks(repo, count, sleep)
    return timed(f"{pytest} races --pairmark-seal {seal} {options}", repo)


def trees(folder: Path, rounds: int) -> None:
    repo = project(folder / "repo", 10_000, 30_000)
    plain, first, six = medians(
        rounds, lambda: timed(PLAIN_RECIPE, repo), lambda: batch(repo, 1), lambda: batch(repo, 6)
    )
    later = (six - first) / 5
    print(f"plain recipe {plain:.2f} s; first race {first:.2f} s ({plain / first:.2f}x faster)")
    print(f"each later race {later:.2f} s ({plain / later:.2f}x faster)")


def sealed(folder: Path, rounds: int) -> None:
    """What each back end adds. A bwrap that fails leaves the sealing to nono."""
    small = project(folder / "small", 10)
    (folder / "broken").mkdir()
    (folder / "broken/bwrap").symlink_to(shutil.which("false") or "false")
    paths = {"bubblewrap": os.environ["PATH"], "nono": f"{folder}/broken:{os.environ['PATH']}"}
    for name, path in paths.items():
        pytest = f"PATH={shlex.quote(path)} {PYTEST}"
        sides = [partial(batch, small, 1, seal=seal, pytest=pytest) for seal in ("false", "auto", "true")]
        without, by_default, fully = medians(rounds * 3, *sides)
        print(f"one race on 10 files, {name}: unsealed {without:.2f} s,", end=" ")
        print(f"`auto` {by_default - without:+.2f} s, `true` {fully - without:+.2f} s")


def overlays(folder: Path, rounds: int) -> None:
    large = project(folder / "large", 10_000, 30_000)
    without, within = medians(rounds, lambda: batch(large, 1), lambda: batch(large, 1, seal="true"))
    print(f"the first race on the large repo: unsealed {without:.2f} s, sealed {within:.2f} s", end=" ")
    print(f"({without / within:.2f}x faster)")


def peer(folder: Path, rounds: int) -> None:
    shell(f"{shlex.quote(sys.executable)} -m venv peer && peer/bin/pip install -q codejoust==0.3.0", folder)
    (folder / "fakes").mkdir()
    for name in ("claude", "codex"):
        (folder / "fakes" / name).write_text(FAKE_CLI)
        (folder / "fakes" / name).chmod(0o755)
    # Only the fakes can be found, and where we may, there is no network either.
    (folder / "fakes/git").symlink_to(shutil.which("git") or "git")
    (folder / "fakes/true").symlink_to(shutil.which("true") or "true")
    offline = "unshare --net " if sys.platform == "linux" and os.geteuid() == 0 else ""
    alone = f"env -i HOME={folder} PATH={folder}/fakes {folder}/peer/bin/codejoust"
    calls = (
        f"for n in 0 1 2 3 4 5 6 7 8 9; do {offline}{alone} run -a claude-code,codex --test true task; done"
    )
    for files in (10, 10_000):
        repo = project(folder / f"repo-{files}", files)
        theirs, ours = medians(rounds, lambda r=repo: timed(calls, r), lambda r=repo: batch(r, 10))
        print(f"{files:,} files: codejoust {theirs:.2f} s, ours {ours:.2f} s ({theirs / ours:.2f}x faster)")


def unrelated(folder: Path, rounds: int) -> None:
    (folder / "test_one.py").write_text("def test_one():\n    assert 1\n")
    without = f"{PYTEST} -p no:pairmark"
    commands = (PYTEST, without, without, f"{without} -p no:anyio")  # genai-prices installs that plugin
    on, off, off_again, bare = medians(rounds * 8, *(partial(timed, each, folder) for each in commands))
    print(f"with the plugin {on * 1000:.0f} ms; without it {off * 1000:.0f} ms and {off_again * 1000:.0f} ms")
    print(f"without anyio's plugin too {bare * 1000:.0f} ms")


def workers(folder: Path, rounds: int) -> None:
    repo = project(folder / "repo", 10)
    serial, eight = medians(rounds, lambda: batch(repo, 16, sleep=5), lambda: batch(repo, 16, "-n8", sleep=5))
    print(f"serial {serial:.1f} s, -n 8 {eight:.1f} s ({serial / eight:.2f}x faster)")


def scale(folder: Path, rounds: int) -> None:
    repo, peak = project(folder / "repo", 10), folder / "peak"
    (repo / "conftest.py").write_text(
        "import resource\ndef pytest_unconfigure():\n"
        f"    open({str(peak)!r}, 'w').write(str(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))\n"
    )
    hundred, thousand = medians(rounds, lambda: batch(repo, 100), lambda: batch(repo, 1000))
    (report,) = repo.glob(".pairmark/runs/*/report.html")
    assert len(json.loads(report.with_name("run.json").read_bytes())["races"]) == 1000
    memory = int(peak.read_text()) / (1e6 if psutil.MACOS else 1e6 / 1024)
    print(f"100 races {hundred:.1f} s, 1,000 {thousand:.1f} s ({thousand / hundred:.1f}x), {memory:.0f} MB")
    print(f"report {report.stat().st_size / 1e6:.1f} MB, opens in {opening_time(report):.2f} s")


def opening_time(report: Path) -> float:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
        started = time.perf_counter()
        page.goto(report.as_uri())
        page.screenshot()
        return time.perf_counter() - started


def against(python: str, folder: Path, rounds: int) -> None:
    """Our side of the benchmarks, for two versions in turn. What they are compared with is the same."""
    small, medium = project(folder / "small", 10), project(folder / "medium", 10_000)
    large = project(folder / "large", 10_000, 30_000)
    works = {
        "one race on 10 files": partial(batch, small, 1),
        "ten races on 10 files": partial(batch, small, 10),
        "100 races on 10 files": partial(batch, small, 100),
        "16 races of sleeping agents, -n 8": partial(batch, small, 16, "-n8", sleep=5),
        "ten races on 10,000 files": partial(batch, medium, 10),
        "the first race on the large repo": partial(batch, large, 1),
        "that race, sealed": partial(batch, large, 1, seal="true"),
        "six races on the large repo": partial(batch, large, 6),
    }
    for name, work in works.items():
        other, this = medians(rounds, partial(work, pytest=pytest_of(python)), work)
        print(f"{name}: the other {other:.2f} s, this {this:.2f} s ({this / other - 1:+.0%})", flush=True)


BENCHMARKS = {each.__name__: each for each in (trees, sealed, overlays, peer, unrelated, workers, scale)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--against", metavar="PYTHON", type=os.path.abspath, help="of another version")
    options = parser.parse_args()
    if unknown := set(options.names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {min(unknown)}: choose from {', '.join(BENCHMARKS)}")
    chosen = {name: BENCHMARKS[name] for name in options.names}
    if options.against:
        chosen["against"] = partial(against, options.against)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    for name, benchmark in (chosen or BENCHMARKS).items():
        print(f"## {name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["TMPDIR"] = tempfile.tempdir = tempfile.mkdtemp(dir=scratch)
            try:
                benchmark(Path(tempfile.mkdtemp(dir=scratch)), options.rounds)
            except subprocess.CalledProcessError as error:
                sys.exit(str(error))
            tempfile.tempdir = str(Path(scratch).parent)
