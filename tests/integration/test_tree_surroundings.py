"""A suite that passes in the checkout passes in a tree, or the race is refused with the cause."""

import json
import subprocess
import tempfile

import pytest
from managers import put_on_path
from sample import COMMENT, FIX, fingerprint

from pytest_pairmark.ecosystems import ECOSYSTEMS
from pytest_pairmark.ecosystems.node import yarn
from pytest_pairmark.workspace.scratch import scratch_root

FIXED = "grep -qx 42 answer"
SPENDS = {"a": 'touch "$OUTSIDE/spent"'}


def solved(repo, check, fix=FIX):
    race = repo.race({"fixes": fix, "useless": COMMENT}, checks={"test": check})
    assert race.outcome != "error", race.message
    return [attempt.solved for attempt in race.attempts]


def test_checks_run_in_a_folder_named_like_the_checkout(repo):
    repo.write({"node_modules/.bin/where": f"#!/bin/sh\necho {repo.path}\n"})
    (repo.path / "node_modules/top").symlink_to(repo.path)
    follows = '[ "$(node_modules/.bin/where)" = "$PWD" ] && [ "$(readlink node_modules/top)" = "$PWD" ]'
    check = f'[ "$(basename "$PWD")" = repo ] && {follows} && {FIXED}'
    assert solved(repo, check, f"{follows} && {FIX}") == [True, False]


def test_trees_avoid_a_temporary_folder_with_stray_settings(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --cov\n")
    assert not scratch_root().is_relative_to(tmp_path)


def test_settings_above_the_checkout_are_above_the_tree_but_not_those_that_may_hold_a_token(repo):
    repo.write(
        {
            "../.editorconfig": "root = true\n",
            "../.yarnrc.yml": "npmAuthToken: at-home\n",
            "../pytest.ini": "[pytest]\n",
            "../conftest.py": "",
        }
    )
    above = "test -f ../.editorconfig -a -f ../pytest.ini -a -f ../conftest.py -a ! -e ../.yarnrc.yml"
    assert solved(repo, f"{above} && {FIXED}") == [True, False]


def test_dependencies_beside_the_repo_are_copied_beside_the_tree(repo):
    repo.write(
        {
            "../go-lib/go.mod": "module lib\nreplace deeper => ../deeper\n",
            "../go-lib/.env": "SECRET=1\n",
            "../deeper/go.mod": "module deeper\n",
            "../crates/Cargo.toml": "[workspace]\n",
            "../crates/one/Cargo.toml": "[package]\n",
            "../crates/target/CACHEDIR.TAG": "",
            "../npm-lib/value": "theirs\n",
            "../py-lib/lib.py": "",
            "../website/index.html": "",
        }
    )
    repo.commit(
        {
            "go.mod": "module calc\nreplace lib => ../go-lib\n// replace site => ../website\n",
            "rust/Cargo.toml": '[dependencies]\none = { path = "../../crates/one" }\n',
            "package.json": json.dumps({"dependencies": {"lib": "file:../npm-lib"}}),
            "pytest.ini": "[pytest]\npythonpath =\n    ../py-lib\n",
        }
    )
    (repo.path / "node_modules").mkdir()
    (repo.path / "node_modules/lib").symlink_to("../../npm-lib")
    present = "../go-lib/go.mod ../deeper/go.mod ../crates/Cargo.toml ../crates/one ../py-lib/lib.py"
    absent = "! ls -d ../website && ! ls ../go-lib/.env && ! ls -d ../crates/target"
    check = f"ls -d {present} && {absent} && grep theirs node_modules/lib/value && {FIXED}"
    assert solved(repo, check, f"echo mine > node_modules/lib/value; {FIX}") == [True, False]
    assert repo.read("../npm-lib/value") == "theirs\n"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"go.mod": "module calc\nreplace lib => ../..\n"}, "go.mod depends on ../.."),
        ({"Cargo.toml": "[package]\nversion.workspace = true\n"}, "Cargo.toml inherits from"),
        (
            {
                "go.mod": "module calc\n",
                "calc.go": 'package calc\nimport _ "example.com/lib"\n',
                "../go.work": "use (\n\t./repo\n\t./lib\n)\n",
                "../lib/go.mod": "module example.com/lib\n",
            },
            "takes example.com/lib from ../lib",
        ),
    ],
)
def test_what_no_tree_can_reach_is_refused_before_money_is_spent(repo, files, cause):
    repo.commit(files)
    race = repo.race(SPENDS)
    assert (race.outcome, (repo.outside / "spent").exists()) == ("error", False)
    assert cause in race.message


def test_no_setting_makes_trees_share_their_build_output(repo, monkeypatch):
    monkeypatch.setenv("CARGO_HOME", str(repo.outside))
    monkeypatch.setenv("CARGO_BUILD_TARGET_DIR", "/shared")
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", "/shared")
    repo.commit({"Cargo.toml": "", "../outside/config.toml": '[build]\ntarget-dir = "/shared"\n'})
    check = f'[ "$CARGO_TARGET_DIR" = "$PWD/target" ] && ! env | grep =/shared && {FIXED}'
    assert solved(repo, check) == [True, False]


@pytest.mark.parametrize(
    ("location", "moved"),
    [
        ("./.yarn/cache/a.zip/node_modules/a/", "./.yarn/cache/a.zip/node_modules/a/"),
        ("../.yarn/cache/a.zip/node_modules/a/", "../../../home/.yarn/cache/a.zip/node_modules/a/"),
        ("./.yarn/__virtual__/a-1/2/cache/a.zip/a/", "./.yarn/__virtual__/a-1/4/home/cache/a.zip/a/"),
    ],
)
def test_yarns_map_still_leads_to_the_global_cache(location, moved, tmp_path):
    old, new = tmp_path / "home/repo", tmp_path / "tmp/private/alpha"
    before, after = (json.dumps({"packageLocation": each}) for each in (location, moved))
    assert yarn.moved(before, old, new, lambda path: path.replace(str(old), str(new))) == after


@pytest.mark.thorough
def test_a_yarn_project_without_node_modules(repo, monkeypatch):
    put_on_path(repo, "yarn")
    monkeypatch.setenv("YARN_ENABLE_NETWORK", "false")
    dependencies = {name: f"file:./vendor/{name}" for name in ("plain", "plugin")}
    test = "node -e \"require('plugin')\""
    repo.write(
        {
            ".gitignore": ".pnp.*\n.yarn\n",
            ".yarnrc.yml": "enableTelemetry: false\nenableImmutableInstalls: false\n",
            "yarn.lock": "",
            "package.json": json.dumps({"dependencies": dependencies, "scripts": {"test": test}}),
            "vendor/plain/package.json": json.dumps({"name": "plain"}),
            "vendor/plain/index.js": "",
            "vendor/plugin/package.json": json.dumps({"name": "plugin", "peerDependencies": {"plain": "*"}}),
            "vendor/plugin/index.js": "require('plain')",
        }
    )
    subprocess.run(["yarn", "install"], check=True, capture_output=True)
    repo.commit()
    before = fingerprint(repo.path / ".yarn"), repo.read(".pnp.cjs")
    assert solved(repo, f"yarn run test && {FIXED}") == [True, False]
    assert (fingerprint(repo.path / ".yarn"), repo.read(".pnp.cjs")) == before


@pytest.mark.parametrize("ecosystem", ECOSYSTEMS, ids=lambda each: each.name)
def test_no_tree_is_made_below_a_stray_manifest(ecosystem, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert scratch_root().is_relative_to(tmp_path)
    for name in (name[1:] for name in ecosystem.manifests if name.startswith("/")):
        (tmp_path / name).touch()
        assert not scratch_root().is_relative_to(tmp_path), name
        (tmp_path / name).unlink()
