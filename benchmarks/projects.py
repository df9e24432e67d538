"""Generated repos to race in, with instant scripted agents and the check `true`."""

import subprocess
from pathlib import Path

AGENTS = "[{name: a, command: 'SLEEP echo a >> edited'}, {name: b, command: 'SLEEP echo b >> edited'}]"


def shell(command: str, cwd: Path, env: dict[str, str] | None = None) -> None:
    subprocess.run(command, shell=True, cwd=cwd, env=env, check=True, stdout=subprocess.DEVNULL)


def project(folder: Path, tracked: int, dependencies: int = 0) -> Path:
    _fill(folder / "src", tracked)
    (folder / "edited").write_text("\n")
    (folder / ".gitignore").write_text("node_modules\nraces\n.codejoust\n")
    identity = "-c user.name=Benchmark -c user.email=benchmark@example.com -c gc.auto=0"
    shell(f"git init -q && git add -A && git {identity} commit -qm Start && git gc -q", folder)
    _fill(folder / "node_modules", dependencies)
    return folder


def write_tasks(folder: Path, count: int, sleep: int = 0) -> None:
    shell("rm -rf races .pairmark && mkdir races", folder)
    agents = AGENTS.replace("SLEEP", f"sleep {sleep};" if sleep else "")
    (folder / "races/_defaults.yaml").write_text(f"agents: {agents}\nchecks: {{test: 'true'}}\n")
    for number in range(count):
        (folder / f"races/task-{number:04}.yaml").write_text(f"prompt: Task {number}.\n")


def _fill(folder: Path, count: int) -> None:
    """Files of about 1 kB, ten to a folder."""
    for number in range(count):
        path = folder / f"{number // 500}/{number // 10}/{number}.js"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"export const value{number} = {number};\n" * 32)
