"""A Ruby project, with the machine's Bundler and Minitest."""

import subprocess

import pytest
import yaml
from runner_projects import MINITEST, checked, minitest, statuses, use
from sealed import need_a_sandbox

from pytest_pairmark.ecosystems import TOOLCHAIN
from pytest_pairmark.process.secrets import holds_secret
from pytest_pairmark.runners import select_tests

pytestmark = pytest.mark.thorough
FIX = "perl -pi -e 's/a - b/a + b/' lib/calc.rb"


@pytest.fixture(autouse=True)
def ruby(monkeypatch):
    use(monkeypatch, *MINITEST.tools)


def gem(name):
    """The specification of a gem."""
    fields = f's.name = "{name}"; s.version = "1.0"; s.summary = "x"; s.author = "x"; s.files = Dir["lib/*"]'
    return {f"{name}.gemspec": f"Gem::Specification.new {{ |s| {fields} }}\n"}


def built(repo, name):
    """A gem file, built outside the repo."""
    folder = repo.outside / name
    (folder / "lib").mkdir(parents=True)
    (folder / f"lib/{name}.rb").write_text("def sum(a, b)\n  a + b\nend\n")
    (folder / f"{name}.gemspec").write_text(gem(name)[f"{name}.gemspec"])
    subprocess.run(["gem", "build", "--silent", f"{name}.gemspec"], cwd=folder, check=True)
    return folder / f"{name}-1.0.gem"


def test_only_the_selected_files_run(tmp_path):
    spec = 'require "minitest/autorun"\ndescribe("sums") { it("waits") { skip } }\n'
    files = MINITEST.files | {"test/a, b_test.rb": spec}
    command = select_tests("bundle exec rake test", ["test/a, b_test.rb", MINITEST.failing], lambda _: None)
    assert statuses(checked(tmp_path, files, command)) == {
        "test/a, b_test.rb::sums::waits": "skipped",
        "test/add_test.rb::AddsTest::test_adds": "failed",
    }


@pytest.mark.parametrize("text", ['require "absent"', "def ("])
def test_a_file_that_does_not_load_is_named(tmp_path, text):
    result = checked(tmp_path, MINITEST.files | {MINITEST.passing: text}, "rake test")
    assert statuses(result) == {MINITEST.passing: "broken"}


def test_a_sealed_agent_has_the_users_gems_but_no_copy_of_the_project(repo, monkeypatch):
    need_a_sandbox()
    gems = repo.outside / "gems"
    monkeypatch.setenv("GEM_HOME", str(gems))
    subprocess.run(
        ["gem", "install", "--silent", "--local", built(repo, "calc"), built(repo, "sums")], check=True
    )
    repo.commit(MINITEST.files | gem("calc"))
    sees = f"test -f {gems}/gems/sums-1.0/lib/sums.rb && ! test -f {gems}/gems/calc-1.0/lib/calc.rb"
    race = repo.race({"fixes": f"{sees} && {FIX} && bundle exec rake test"}, checks=None, seal=True)
    assert race.attempt("fixes").solved, race.notes


def test_a_gem_that_a_patch_adds_is_installed_in_the_tree(repo):
    repo.commit(MINITEST.files)
    adds = (
        f"mkdir -p vendor/cache; cp {built(repo, 'sums')} vendor/cache; echo \"gem 'sums'\" >> Gemfile; "
        "perl -pi -e 's/a - b/require \"sums\"; sum(a, b)/' lib/calc.rb"
    )
    attempt = repo.race({"adds": adds}, checks=None, seal=False).attempt("adds")
    assert (attempt.solved, attempt.flags) == (True, [])
    assert subprocess.run(["ruby", "-rsums", "-e1"], check=False, capture_output=True).returncode


def test_a_missing_gem_stops_the_race_before_any_agent(repo):
    repo.commit(MINITEST.files | {"Gemfile": 'gem "absent"\n'})
    race = repo.race({"fixes": FIX}, checks=None)
    assert "Install the project's dependencies" in race.message


def test_only_installs_get_bundlers_logins(tmp_path):
    (tmp_path / ".bundle").mkdir()
    kept = 'BUNDLE_BUILD__PG: "--with-pg-config"\n'
    (tmp_path / ".bundle/config").write_text(kept + 'BUNDLE_GEMS__EXAMPLE__COM: "me:invented-password"\n')
    assert list(TOOLCHAIN.files(tmp_path, registries=True, passwords=False).values()) == [kept.encode()]
    assert holds_secret("BUNDLE_GEMS__EXAMPLE__COM", "me:invented-password")


def test_a_commit_becomes_a_task(repo):
    repo.commit(MINITEST.files | {"lib/calc.rb": "def add(a, b)\n  a + b\nend\n"})
    feature = {
        "lib/calc.rb": "def add(a, b)\n  a + b\nend\n\ndef twice(number)\n  2 * number\nend\n",
        "test/twice_test.rb": minitest("twice", "assert_equal 4, twice(2)"),
    }
    repo.commit(feature, "Double a number")
    repo.pairmark("mine", "-n1").stdout.fnmatch_lines(["Kept 1 of *"])
    (file,) = (repo.path / "races/mined").glob("[!_]*.yaml")
    task = yaml.safe_load(file.read_bytes())
    assert "twice" in task["prompt"]
    assert any((file.parent / task["hidden"]).glob("test/twice_test.rb*"))
