"""Remote workers over a real sshd on 127.0.0.1, with keys made for the test."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
from sample import CHECK, FIX, WRONG, prefers, unless_missing, wait_until

pytestmark = pytest.mark.thorough


@dataclass
class Remote:
    """Two builders, each with a clone of its own, behind one sshd."""

    repo: object
    folder: Path
    sshd: subprocess.Popen

    def workers(self, *names):
        """The arguments that send races to these builders."""
        args = ["-d"]
        for name in names:
            clone = self.folder / name
            if not clone.exists():
                self.repo.git("clone", "--quiet", ".", clone)
            args.append(
                f"--tx=ssh={name}//ssh_config={self.folder}/config//python={sys.executable}//chdir={clone}"
            )
        return args

    def cut_off(self, pid):
        """End the connection under which a remote process runs, and refuse new ones."""
        (self.folder / "user.pub").rename(self.folder / "revoked")
        sessions = psutil.Process(self.sshd.pid).children(recursive=True)
        for parent in psutil.Process(pid).parents():
            if parent in sessions and parent.name().startswith("sshd"):
                parent.kill()

    def reconnect(self):
        (self.folder / "revoked").rename(self.folder / "user.pub")


@pytest.fixture
def remote(repo, tmp_path):
    sshd = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not sshd or not shutil.which("ssh"):
        unless_missing("OpenSSH's server and client are not installed")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # its service makes this
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "known_hosts").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
    # The same PATH and HOME keep a worker, too, away from the user's own CLIs.
    variables = " ".join(f'"{name}={os.environ[name]}"' for name in ("PATH", "HOME", "OUTSIDE"))
    (tmp_path / "sshd_config").write_text(f"""
        ListenAddress 127.0.0.1:{port}
        HostKey {tmp_path}/host
        AuthorizedKeysFile {tmp_path}/user.pub
        AuthenticationMethods publickey
        PidFile none
        StrictModes no
        PermitUserRC no
        DisableForwarding yes
        SetEnv {variables}
    """)
    (tmp_path / "config").write_text(f"""
        HostName 127.0.0.1
        Port {port}
        User {getpass.getuser()}
        IdentityFile {tmp_path}/user
        IdentitiesOnly yes
        IdentityAgent none
        UserKnownHostsFile {tmp_path}/known_hosts
        BatchMode yes
    """)
    log = tmp_path / "sshd.log"
    log.touch()
    with subprocess.Popen([sshd, "-D", "-f", tmp_path / "sshd_config", "-E", log]) as server:
        try:
            wait_until(lambda: "Server listening" in log.read_text() or server.poll(), "sshd's start")
            assert server.poll() is None, log.read_text()
            yield Remote(repo, tmp_path, server)
        finally:
            server.terminate()


def logged(name, work):
    """A command that notes each call of it."""
    return f'echo {name} >> "$OUTSIDE/calls"; {work}'


def test_workers_get_the_base_and_send_everything_back(repo, remote):
    over_ssh = f'test "$SSH_CONNECTION" && grep newer notes.txt && grep dirty new && {FIX}'
    repo.task({"a": over_ssh, "b": WRONG}, {"j": prefers("42")}, repeat=2)
    repo.commit()
    workers = remote.workers("one", "two")
    repo.commit({"notes.txt": "newer than the clones"})
    repo.write({"new": "dirty"})
    repo.pytest("--pairmark", *workers).assert_outcomes(passed=2)
    assert [race.winner for race in repo.run.races] == ["a", "a"]
    assert "+42" in repo.stored(repo.run.races[1].duels[0].opinions[0].ballot)
    assert list(remote.folder.glob("*/.pairmark")) == []
    assert repo.pairmark("apply", "a", "--race", "task[2]").ret == 0
    assert repo.read("answer") == "42\n"


def test_a_worker_that_is_cut_off_loses_no_finished_patch(repo, remote):
    """The other races wait for the cut, so that the remaining worker has to take over."""
    waits = 'until test -e "$OUTSIDE/cut"; do sleep 0.1; done'
    hangs_once = f'test -e "$OUTSIDE/pid" || {{ echo $$ > "$OUTSIDE/pid"; exec sleep 600; }}; {WRONG}'
    repo.task({"quick": logged("quick", FIX), "slow": logged("slow", hangs_once)}, file="a-cut")
    repo.task({"quick": FIX, "slow": f"{waits}; {WRONG}"}, file="b-other", repeat=4)
    repo.commit()
    workers = remote.workers("one", "two")

    def quick_is_stored():
        return any(
            "quick.patch" in race.read_text() for race in repo.path.glob(".pairmark/**/*a-cut*/race.json")
        )

    with repo.start("--pairmark", *workers) as run:
        try:
            wait_until(lambda: "2 workers [" in "".join(repo.note("pytest.log")), "the workers' start")
            wait_until(lambda: repo.note("pid") and quick_is_stored(), "the quick agent's end")
            hanging = psutil.Process(int(repo.note("pid")[0]))
            remote.cut_off(hanging.pid)
            (repo.outside / "cut").touch()
            run.wait(600)
        finally:
            run.kill()
    assert run.returncode == 1, "\n".join(repo.note("pytest.log"))
    cut, *others = repo.run.races
    assert (cut.outcome, cut.winner) == ("error", None)
    assert "+42" in repo.stored(cut.attempt("quick").patch)
    assert [race.winner for race in others] == ["quick"] * 4
    wait_until(lambda: not hanging.is_running() or hanging.status() == "zombie", "the remote agent's end")

    remote.reconnect()
    repo.pytest("--pairmark", "--pairmark-resume=last", *remote.workers("two")).assert_outcomes(passed=5)
    assert [race.winner for race in repo.run.races] == ["quick"] * 5
    assert sorted(repo.note("calls")) == ["quick", "slow", "slow"]


def test_a_run_whose_last_worker_is_lost_says_how_to_finish_it(repo, remote):
    repo.task({"a": 'echo $$ > "$OUTSIDE/pid"; exec sleep 600'}, repeat=3)
    repo.commit()
    with repo.start("--pairmark", *remote.workers("one")) as run:
        try:
            wait_until(lambda: "1 worker [" in "".join(repo.note("pytest.log")), "the worker's start")
            wait_until(lambda: repo.note("pid"), "the agent's start")
            remote.cut_off(int(repo.note("pid")[0]))
            run.wait(600)
        finally:
            run.kill()
    printed = "\n".join(repo.note("pytest.log"))
    assert run.returncode == pytest.ExitCode.INTERRUPTED, printed
    assert f"--pairmark-resume {repo.run.id}" in printed


def test_reuse_caps_and_deciding_work_on_a_remote_worker(repo, remote):
    spends = """echo '{"cost_usd": 1}' > "$PAIRMARK_RESULT" """
    repo.write({"races/good.sh": f"#!/bin/sh\n{logged('good', FIX)}; {spends}"})
    agents = [{"name": "good", "command": "./good.sh"}, {"name": "bad", "command": f"{WRONG}; {spends}"}]
    repo.write({"races/_defaults.yaml": json.dumps({"agents": agents, "judges": [], "checks": CHECK})})
    repo.commit({f"races/t{number:02}.yaml": f"prompt: Task {number}." for number in range(20)})
    worker = remote.workers("one")

    repo.pytest("--pairmark", "-k", "t00").assert_outcomes(passed=1)
    local_run = repo.run.id
    capped = repo.pytest("--pairmark", "--pairmark-reuse", "--pairmark-max-cost=4", *worker)
    capped.assert_outcomes(passed=3, skipped=17)
    assert [attempt.reused_from for attempt in repo.run.races[0].attempts] == [local_run] * 2
    assert "+42" in repo.stored(repo.run.races[0].attempt("good").patch)
    assert len(repo.note("calls")) == 3

    repo.pytest("--pairmark", "--pairmark-reuse", "--pairmark-until-decided", *worker)
    decision = repo.run.standings.decision
    assert (decision.state, decision.agent) == ("better", "good")
    paid_for = {"t00", "t01", "t02", *(race.task for race in repo.run.races if race.attempts)}
    assert len(repo.note("calls")) == len(paid_for) < 20
