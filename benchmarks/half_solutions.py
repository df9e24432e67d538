"""How often half of its solution solves a ready mined task. Run it where pairmark is installed.

Each task with enough source hunks is raced by random halves of its solution, with all its checks.
It shares no code with `mine`. A hunk is one of `git diff`, with its usual context.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

SOURCES = (".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".rb", ".java", ".css", ".scss", ".html", ".j2")
FEWEST_HUNKS = 4


def source_hunks(pieces: list[str]) -> list[int]:
    """The positions of the pieces that are hunks of source files."""
    hunks, is_source = [], False
    for position, piece in enumerate(pieces):
        if piece.startswith("diff --git "):
            is_source = piece.partition("\n")[0].endswith(SOURCES)
        elif is_source:
            hunks.append(position)
    return hunks


def halves(solution: str, seed: str, draws: int) -> list[str]:
    """Diffs that each lack a random half of the source hunks. None if there are too few of those."""
    pieces = re.split(r"(?m)^(?=diff --git |@@ )", solution)
    hunks, chance, diffs = source_hunks(pieces), random.Random(seed), []
    for _ in range(draws if len(hunks) >= FEWEST_HUNKS else 0):
        left_out = set(chance.sample(hunks, len(hunks) // 2))
        kept = "".join(piece for position, piece in enumerate(pieces) if position not in left_out)
        files = re.split(r"(?m)^(?=diff --git )", kept)
        diffs.append("".join(file for file in files if "\n@@ " in file or "\n+++ " not in file))
    return diffs


def write_race(file: Path, task: dict[str, Any], folder: Path, draws: int) -> None:
    """Write a copy of a mined task whose contestants are halves of its solution."""
    solution = (file.parent / task["solution"]).read_bytes().decode(errors="surrogateescape")
    agents = []
    for number, diff in enumerate(halves(solution, task["x-commit"], draws)):
        patch = folder / f"{file.stem}-{number}.diff"
        patch.write_bytes(diff.encode(errors="surrogateescape"))
        agents.append({"name": f"half-{number}", "patch": patch.name})
    if agents:
        places = {key: f"../{task[key]}" for key in ("hidden", "solution")}
        (folder / file.name).write_text(yaml.safe_dump({**task, **places, "agents": agents, "judges": []}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="with its dependencies and races/mined")
    parser.add_argument("--draws", type=int, default=4, help="halves of each solution")
    options = parser.parse_args()
    mined = options.checkout.resolve() / "races/mined"
    with tempfile.TemporaryDirectory(prefix="halves-", dir=mined) as folder:
        for file in sorted(mined.glob("[!_]*.yaml")):
            task = yaml.safe_load(file.read_bytes())
            if not task.get("marks"):
                write_race(file, task, Path(folder), options.draws)
        results = Path(folder, "run.json")
        command = ["run", folder, "-n=logical", "--pairmark-reuse", f"--pairmark-json={results}"]
        subprocess.run([sys.executable, "-m", "pytest_pairmark", *command], cwd=mined, stdout=sys.stderr)
        races = json.loads(results.read_bytes())["races"]
    solved = {race["task"]: [each["solved"] for each in race["attempts"]] for race in races}
    for name, outcomes in solved.items():
        print(f"{name}: {outcomes.count(True)} of {len(outcomes)} halves solve it")
    every = [outcome for outcomes in solved.values() for outcome in outcomes]
    print(f"{every.count(True)} of {len(every)} in all")


if __name__ == "__main__":
    main()
