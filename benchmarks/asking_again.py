"""What asking again costs on stored tasks: `python benchmarks/asking_again.py [TASKS [KILOBYTES]]`.

Two shell agents print a raw stream of that size and solve every other task. With no margin, `compare` races
all tasks. It is then run again, and the calls, the checks and the store are counted.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

DEFAULTS = """\
seal: false
checks: {test: echo >> $NOTES/checks; grep -qx 42 answer}
agents: [{name: a, command: ./_agent.sh a}, {name: b, command: ./_agent.sh b}]
"""
AGENT = """\
#!/bin/sh
echo >> $NOTES/agents
head -c $((KILOBYTES * 750)) /dev/urandom | base64 -w 100000
if grep -q 'task [0-9]*[02468]\\.'; then echo 42 > answer; else echo 43 > answer; fi
"""


def make_repo(repo: Path, tasks: int) -> None:
    (repo / "races").mkdir(parents=True)
    (repo / "answer").write_text("41\n")
    (repo / "races/_defaults.yaml").write_text(DEFAULTS)
    (repo / "races/_agent.sh").write_text(AGENT)
    (repo / "races/_agent.sh").chmod(0o755)
    for number in range(tasks):
        (repo / f"races/t{number}.yaml").write_text(f"prompt: Make it 42, task {number}.\n")
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *command], cwd=repo, check=True)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def ask(repo: Path, notes: Path, kilobytes: str) -> int:
    """Compare, print what that took, and return the size of the store in kB, as `du` counts it."""
    for name in ("agents", "checks"):
        (notes / name).write_text("")
    command = [sys.executable, "-m", "pytest_pairmark", "compare", "a", "b", "--yes", "--margin=0"]
    env = os.environ | {"NOTES": str(notes), "KILOBYTES": kilobytes}
    before = cpu_seconds()
    subprocess.run(command, cwd=repo, env=env, check=True, capture_output=True)
    seconds = cpu_seconds() - before
    size = int(subprocess.check_output(["du", "-sk", repo / ".pairmark"]).split()[0])
    agents, checks = (len((notes / name).read_text()) for name in ("agents", "checks"))
    print(
        f"{agents} agents and {checks} checks ran, in {seconds:.1f} CPU seconds. The store has {size:,} kB."
    )
    return size


def main(tasks: str = "100", kilobytes: str = "1000") -> None:
    with tempfile.TemporaryDirectory() as name:
        notes, repo = Path(name), Path(name, "repo")
        make_repo(repo, int(tasks))
        first, second = ask(repo, notes, kilobytes), ask(repo, notes, kilobytes)
        print(f"Asking again added {second / first - 1:.1%}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
