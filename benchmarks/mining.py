"""Tasks a minute, beside homefield 0.2.0. Run `python benchmarks/mining.py REPO` where pairmark is installed.

REPO is a clone of a Python project with a `src` layout, such as pallets/click, with its tests' dependencies
in `.venv`. Each tool mines it with its defaults, in turns, and the medians are compared.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

HOMEFIELD_TESTS = "PYTHONPATH=src python -m pytest -q {files}"


@dataclass(frozen=True)
class Round:
    tasks: int
    seconds: float
    cpu_seconds: float


def timed(command: list[str | Path], repo: Path) -> tuple[float, float]:
    """Seconds on the clock, and of CPU time with all its children."""
    env = {**os.environ, "PATH": f"{repo}/.venv/bin{os.pathsep}{os.environ['PATH']}"}
    cpu_before, started = cpu_of_children(), time.perf_counter()
    subprocess.run(command, cwd=repo, env=env, check=True, stdout=sys.stderr)
    return time.perf_counter() - started, cpu_of_children() - cpu_before


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def ours(repo: Path, limit: int) -> Round:
    command: list[str | Path] = [sys.executable, "-m", "pytest_pairmark", "mine", f"--limit={limit}"]
    try:
        seconds, cpu_seconds = timed(command, repo)
        return Round(len(list(repo.glob("races/mined/[!_]*.yaml"))), seconds, cpu_seconds)
    finally:
        shutil.rmtree(repo / "races", ignore_errors=True)


def theirs(repo: Path, limit: int, homefield: Path) -> Round:
    try:
        seconds, cpu_seconds = timed(
            [homefield, "mine", f"--limit={limit}", "--test-cmd", HOMEFIELD_TESTS], repo
        )
        return Round(len((repo / ".homefield/tasks.jsonl").read_text().splitlines()), seconds, cpu_seconds)
    finally:
        shutil.rmtree(repo / ".homefield", ignore_errors=True)


def install_homefield(folder: Path) -> Path:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", "homefield==0.2.0"], check=True)
    return folder / "bin/homefield"


def report(name: str, rounds: list[Round]) -> float:
    """Print a tool's medians, and return its tasks a minute."""
    tasks = median(each.tasks for each in rounds)
    seconds = median(each.seconds for each in rounds)
    cpu_seconds = median(each.cpu_seconds for each in rounds)
    rate = 60 * tasks / seconds
    print(f"{name}: {tasks:g} tasks in {seconds:.0f} s ({cpu_seconds:.0f} s of CPU), {rate:.1f} a minute")
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("--limit", type=int, default=10, help="tasks for each tool to keep")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    repo = options.repo.resolve()
    if (repo / "races").exists() or (repo / ".homefield").exists():
        parser.error(f"each round deletes races/ and .homefield/ in {repo}: use a clone without them")

    our_rounds, their_rounds = [], []
    with tempfile.TemporaryDirectory() as folder:
        homefield = install_homefield(Path(folder))
        for _ in range(options.rounds):
            their_rounds.append(theirs(repo, options.limit, homefield))
            our_rounds.append(ours(repo, options.limit))
    ratio = report("pairmark", our_rounds) / report("homefield", their_rounds)
    print(f"{ratio:.1f}× homefield's tasks a minute, on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
