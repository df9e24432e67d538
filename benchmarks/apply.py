"""Time `pairmark apply` against `pairmark checkout`, on a patch that adds many files.

python benchmarks/apply.py [FILES]
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def timed(repo: Path, *args: str) -> str:
    """The wall time and the CPU time of a pairmark command."""
    wall, cpu = time.monotonic(), children_cpu()
    subprocess.run(
        [sys.executable, "-m", "pytest_pairmark", *args], cwd=repo, check=True, capture_output=True
    )
    return f"{time.monotonic() - wall:.1f} s, {children_cpu() - cpu:.1f} s of CPU"


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(files: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "repo")
        (repo / "races").mkdir(parents=True)
        agent = {"name": "many", "command": f"mkdir new; for i in $(seq {files}); do echo $i > new/$i; done"}
        task = {"prompt": "Add files.", "agents": [agent], "checks": {}}
        (repo / "races" / "task.yaml").write_text(json.dumps(task))
        commit = "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm base"
        subprocess.run(commit, shell=True, cwd=repo, check=True)
        timed(repo, "run")
        print(f"checkout of {files:,} files:", timed(repo, "checkout", "many", "../tree"))
        print(f"apply of {files:,} files:", timed(repo, "apply", "many"))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20_000)
