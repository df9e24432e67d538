"""How often half of a solution passes the hidden tests of a ready mined task, in a project with pytest.

    python benchmarks/half_solutions.py CHECKOUT [DRAWS]    # with its .venv and races/mined

It shares no code with `mine`. A hunk is one of `git diff`, with its usual context.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

SOURCES = (".py", ".js", ".css", ".html", ".j2")
FEWEST_HUNKS = 4


def source_hunks(diff):
    """The diff as a list of pieces, and the positions of those that are hunks of source files."""
    pieces = re.split(r"(?m)^(?=diff --git |@@ )", diff)
    hunks, is_source = [], False
    for position, piece in enumerate(pieces):
        if piece.startswith("diff --git "):
            is_source = piece.partition("\n")[0].endswith(SOURCES)
        elif is_source:
            hunks.append(position)
    return pieces, hunks


def passing(checkout, task, diff):
    """The hidden tests that pass with this diff."""
    files = re.split(r"(?m)^(?=diff --git )", diff)
    diff = "".join(file for file in files if "\n@@ " in file)
    hidden = checkout / "races/mined" / task["hidden"]
    with tempfile.TemporaryDirectory() as tree:
        subprocess.run(["git", "clone", "-q", "--shared", "--no-checkout", checkout, tree], check=True)
        subprocess.run(["git", "checkout", "-q", task["base"]], cwd=tree, check=True)
        subprocess.run(["git", "apply", "--whitespace=nowarn"], input=diff, text=True, cwd=tree, check=True)
        tests = []
        for file in hidden.rglob("*.pairmark-hidden"):
            path = Path(tree, file.relative_to(hidden).with_suffix(""))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.read_bytes())
            tests += [path] if path.match("test_*.py") else []
        command = [checkout / ".venv/bin/python", "-m", "pytest", "-qrp", "--tb=no", *tests]
        environment = {**os.environ, "PYTHONPATH": f"{tree}/src{os.pathsep}{tree}"}
        output = subprocess.run(command, cwd=tree, env=environment, capture_output=True, text=True).stdout
    return set(re.findall(r"(?m)^PASSED (.*)", output))


def main(checkout, draws=4):
    checkout = Path(checkout).resolve()
    for file in sorted(checkout.glob("races/mined/[!_]*.yaml")):
        task = yaml.safe_load(file.read_text())
        pieces, hunks = source_hunks((file.parent / task["solution"]).read_text())
        if "review" in task.get("marks", ()) or len(hunks) < FEWEST_HUNKS:
            continue
        required = passing(checkout, task, "".join(pieces))
        assert required, f"no test passes with the solution of {file.name}"
        chance, passed = random.Random(task["x-commit"]), 0
        for _ in range(int(draws)):
            left_out = chance.sample(hunks, len(hunks) // 2)
            half = "".join(piece for position, piece in enumerate(pieces) if position not in left_out)
            passed += passing(checkout, task, half) >= required
        print(f"{task['x-commit'][:7]}: {len(hunks)} hunks, {passed} of {draws} halves pass", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
