"""How long `pairmark standings` takes on 10,000 stored attempts: `python benchmarks/standings.py`.

One real race with two shell agents is copied into 100 runs of 50 tasks, with seeded results and costs.
The figures are CPU seconds, the best of three, each in a new process.
"""

import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from pytest_pairmark.model import Race, Run
from pytest_pairmark.store import Store, save_run

RUNS, TASKS_A_RUN, TASKS = 100, 50, 500
TASK = """\
prompt: Make it 42.
checks: {test: grep -qx 42 answer}
agents: [{name: a, command: echo 42 > answer}, {name: b, command: echo 43 > answer}]
"""
READ_JSON = """
import glob, json
for path in glob.glob(".pairmark/runs/*/run.json"):
    json.load(open(path))
"""


def real_run(repo: Path) -> Run:
    (repo / "races").mkdir()
    (repo / "races/task.yaml").write_text(TASK)
    (repo / "answer").write_text("41\n")
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *command], cwd=repo, check=True)
    subprocess.run([sys.executable, "-m", "pytest", "races"], cwd=repo, check=True, capture_output=True)
    return Store(repo).load()


def copy_of(race: Race, task: str, dice: random.Random) -> Race:
    attempts = [
        attempt.but(solved=dice.random() < 0.6, cost_usd=dice.random(), identity=f"{attempt.agent} {task}")
        for attempt in race.attempts
    ]
    return race.but(id=task, task=task, task_fingerprint=task, task_parts={"prompt": task}, attempts=attempts)


def fill(store: Store, run: Run) -> None:
    dice = random.Random(0)
    (run.folder / "run.json").unlink()
    for number in range(RUNS):
        run_id = f"20300101-000000-{number:07}"
        races = [copy_of(run.races[0], f"t{task}", dice) for task in dice.sample(range(TASKS), TASKS_A_RUN)]
        save_run(run.but(id=run_id, races=races, folder=store.make("runs", run_id)))


def cpu_seconds(repo: Path, *arguments: str) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(3):
        before = used()
        subprocess.run([sys.executable, *arguments], cwd=repo, check=True, capture_output=True)
        times.append(used() - before)
    return min(times)


def measure(repo: Path) -> None:
    fill(Store(repo), real_run(repo))
    reading = cpu_seconds(repo, "-c", READ_JSON)
    standings = cpu_seconds(repo, "-m", "pytest_pairmark", "standings")
    print(f"reading their JSON: {reading:.2f} s\npairmark standings: {standings:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder))
