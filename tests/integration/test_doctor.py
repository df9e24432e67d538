"""`pairmark doctor` finds what a race would refuse, and `pairmark run` reads the same options."""

import shutil

import pytest
from sample import FIX

from pytest_pairmark.cli.project import Project
from pytest_pairmark.errors import PairmarkError


def test_a_cap_that_cannot_hold_and_two_tasks_of_one_name_are_found(repo):
    repo.fake_cli("codex")
    repo.task([{"name": "quiet", "cli": "codex"}], file="_defaults")
    repo.write({"races/a.yaml": "name: same", "races/b.yaml": "name: same"})
    repo.write({"pytest.ini": "[pytest]\npairmark_max_cost = 5\n"})
    result = repo.pairmark("doctor")
    result.stdout.fnmatch_lines(["FIX*both named `same`*", "FIX*cap*quiet reports no cost*", "*sealing*"])
    assert result.ret == 1


@pytest.mark.thorough
def test_an_ini_option_that_a_race_would_refuse_is_found(repo):
    repo.write({"pytest.ini": "[pytest]\npairmark_max_cost = five\n"})
    repo.pairmark("doctor").stdout.fnmatch_lines(["FIX*options*not `five`"])
    repo.write({"pytest.ini": "[pytest]\npairmark_reuse = maybe\n"})
    result = repo.pairmark("doctor")
    assert (result.ret, "maybe" in result.text) == (1, True)


@pytest.mark.thorough
def test_a_git_that_is_too_old_is_found(repo):
    script = (
        f'#!/bin/sh\ncase "$*" in *version) echo git version 2.25.1;; *) {shutil.which("git")} "$@";; esac\n'
    )
    (repo.programs / "git").write_text(script)
    (repo.programs / "git").chmod(0o755)
    result = repo.pairmark("doctor")
    result.stdout.fnmatch_lines(["FIX*git*2.25*"])
    assert result.ret == 1


@pytest.mark.thorough
def test_an_instruction_file_that_is_not_under_test_is_pointed_out(repo):
    repo.write({"races/_agent": f"#!/bin/sh\n{FIX}\n"})
    repo.task({"a": "./_agent"}, file="_defaults", base=repo.commit())
    repo.commit({"races/a.yaml": "name: a", "AGENTS.md": "Be terse.\n"})
    result = repo.pairmark("doctor")
    result.stdout.fnmatch_lines(["note*AGENTS.md is not under test*files: {AGENTS.md: ../AGENTS.md}"])
    assert result.ret == 0


@pytest.mark.thorough
def test_run_takes_its_folders_from_an_override(repo):
    repo.task({"a": FIX}, file="wanted")
    (repo.path / "races").rename(repo.path / "evals")
    repo.task({"a": FIX}, file="unwanted")
    repo.pairmark("run", "-o", "pairmark_dirs=evals").assert_outcomes(passed=1)
    assert [race.task for race in repo.run.races] == ["wanted"]


@pytest.mark.parametrize(
    ("addopts", "ini"),
    [
        (
            "-q --pairmark-max-cost '5' --pairmark-seal=true",
            {"pairmark_max_cost": "5", "pairmark_seal": "true"},
        ),
        ("-o pairmark_max_tokens=9 -o xfail_strict=true", {"pairmark_max_tokens": "9"}),
        ("--override-ini=pairmark_dirs=evals --pairmark-repeat 3", {"pairmark_dirs": "evals"}),
    ],
)
def test_limits_and_overrides_in_addopts_hold(tmp_path, addopts, ini):
    assert Project(tmp_path, addopts).ini == ini


def test_a_misspelt_override_is_refused(tmp_path):
    with pytest.raises(PairmarkError, match="did you mean `pairmark_dirs`"):
        dict(Project(tmp_path, "-o pairmark_dir=evals").ini)
