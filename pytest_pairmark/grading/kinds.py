"""Which files are tests, and which configure the checks."""

import configparser
import os
import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from pathspec import GitIgnoreSpec

from ..runners import RUNNERS
from ..runners.known import declares_tests
from ..runners.protocol import Read as Read
from ..text import plain
from .globs import is_listed as is_listed

# Each runner names its own files. These are those of the other tools.
_CONFIGURATION = """
    package.json tsconfig*.json jsconfig.json deno.json deno.jsonc bunfig.toml .npmrc .yarnrc .yarnrc.yml
    .pnpmfile.cjs pnpm-workspace.yaml lerna.json nx.json turbo.json angular.json
    karma.conf.* ava.config.* .taprc .nycrc* nyc.config.* .c8rc* jasmine.json
    playwright.config.* cypress.config.*
    .eslintrc* .eslintignore eslint.config.* .oxlintrc.json biome.json biome.jsonc xo.config.* .stylelintrc*
    .prettierrc* .prettierignore prettier.config.* .editorconfig
    .babelrc* babel.config.* .swcrc webpack.config.* rollup.config.* tsup.config.*
    tsdown.config.* build.config.* next.config.*
    tox.ini tox.toml noxfile.py /setup.py
    .coveragerc mypy.ini .mypy.ini pyrightconfig.json ruff.toml .ruff.toml .flake8 .pylintrc pylintrc
    .isort.cfg sitecustomize.py usercustomize.py
    .pre-commit-config.yaml Makefile makefile GNUmakefile justfile Justfile Taskfile.yml CMakeLists.txt
    rustfmt.toml .rustfmt.toml clippy.toml .clippy.toml
    .golangci.* pom.xml build.gradle* settings.gradle* .rspec Rakefile phpunit.xml*
""" + " ".join(runner.configuration for runner in RUNNERS)
# In files of mixed purpose, only these sections bear on checks.
_PYTHON_TOOLS = "black coverage flake8 isort mypy poe pylint pyright pytest ruff taskipy tox ty"
_SECTIONS = {
    "pyproject.toml": [
        *(f"tool.{tool}" for tool in _PYTHON_TOOLS.split()),
        "build-system",
        "project.entry-points.pytest11",
        "tool.pdm.scripts",
    ],
    "Cargo.toml": [
        *(f"lib.{key}" for key in ("doctest", "harness", "test")),
        *(f"workspace.{key}" for key in ("default-members", "exclude", "lints")),
        "features.default",
        "lints",
        "package.autotests",
        "profile",
        "test",
    ],
}
_SETUP_CFG_SECTIONS = (
    "coverage:",
    "flake8",
    "isort",
    "mypy",
    "pycodestyle",
    "pylint",
    "testenv",
    "tool:",
    "tox:",
)
_TEST_NAMES = """
    *_test.rb *_spec.rb *Test.java *Test.kt *Test.php test_*.sh *_test.sh *.bats
""" + " ".join(runner.test_names for runner in RUNNERS)
_EXPECTED_OUTPUT = """
    *.snap *.snapshot *.ambr *.golden *.approved.* __snapshots__/ __*_snapshots__/ __fixtures__/ testdata/
"""
_TEST_FOLDERS = "test/ tests/ __tests__/ /spec/ __snapshots__/ __mocks__/ testdata/ /testing/"
_MOST_READ = 50
_CODE = (".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".rs", ".go", ".rb", ".sh")


@cache
def _spec(patterns: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns.split())


def is_test(path: str) -> bool:
    """A test, or a file that serves tests."""
    return is_named_as_test(path) or _spec(_TEST_FOLDERS).match_file(path) or is_expected_output(path)


def is_expected_output(path: str) -> bool:
    """A snapshot, a golden file or other data that tests compare with, wherever it lies."""
    return _spec(_EXPECTED_OUTPUT).match_file(path)


def holds_tests(path: str, read: Read) -> bool:
    """A test file with tests in it, and no mere helper."""
    return is_test_code(path) and declares_tests(path, (read(path) or b"").decode(errors="replace"))


def test_root(path: str) -> str | None:
    """The outermost folder of tests that holds a file."""
    folders = (str(folder) for folder in reversed(PurePosixPath(path).parents[:-1]))
    return next((folder for folder in folders if _spec(_TEST_FOLDERS).match_file(f"{folder}/")), None)


def is_named_as_test(path: str) -> bool:
    return _spec(_TEST_NAMES).match_file(path.rpartition("/")[2])


def is_test_code(path: str) -> bool:
    return is_test(path) and path.endswith(_CODE)


def is_runnable_test(path: str) -> bool:
    """A file that a test runner can be given, as far as its name tells."""
    serving = re.search(r"(^|/)(conftest\.py|__init__\.py|(fixtures|support|helpers?|utils?)\b)", path)
    return is_test_code(path) and (is_named_as_test(path) or not serving)


def is_configuration(path: str) -> bool:
    # A sample project among the tests' data configures nothing.
    sample = any(part in ("fixtures", "__fixtures__", "testdata") for part in path.split("/")[:-1])
    if sample and not path.endswith("conftest.py"):
        return False
    return _spec(_CONFIGURATION).match_file(path)


def is_mixed(path: str) -> bool:
    return path.rpartition("/")[2] in (*_SECTIONS, "setup.cfg", "setup.py")


def changes_checks(path: str, before: Read, after: Read) -> bool:
    """Whether a change to this file changes how the checks run."""
    if is_configuration(path):
        return True
    return is_mixed(path) and _check_sections(path, before(path)) != _check_sections(path, after(path))


def _check_sections(path: str, content: bytes | None) -> object:
    """The parts of a file of mixed purpose that bear on checks. All of it, if it does not parse."""
    name = path.rpartition("/")[2]
    text = (content or b"").decode("utf-8-sig", "replace")
    if name == "setup.py":  # below the top, it may be an ordinary module
        return text if re.search(r"setuptools|distutils", text) else None
    try:
        if name == "setup.cfg":
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(text)
            return {key: dict(parser[key]) for key in parser if key.startswith(_SETUP_CFG_SECTIONS)}
        document = tomllib.loads(text)
        return {key: dig(document, key) for key in _SECTIONS[name]}
    except (configparser.Error, tomllib.TOMLDecodeError):
        return text


def dig(document: Any, dotted: str) -> Any:
    """The value under a key such as `tool.ruff`; None if there is none."""
    for key in dotted.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document


def tests_named_in(log: str, files: Iterable[str], read: Read) -> list[str]:
    """The test files that a log names, and the helpers and data beside them that those mention."""
    # jest and vitest list passing files too.
    failures = re.sub(r"(?m)^.{0,60}?(✓|✔|\bPASS\b).*", "", plain(log))
    words = (word.rstrip(".") for word in re.findall(r"[\w./@-]+", failures))
    names = {word.rpartition("/")[2] for word in words if not re.search("node_modules|site-packages", word)}
    tests = [path for path in files if is_test(path)]
    named = [path for path in tests if is_runnable_test(path) and path.rpartition("/")[2] in names]
    text = b"\n".join(read(path) or b"" for path in named[:_MOST_READ])
    roots = {test_root(path) for path in named}
    support = (path for path in tests if not is_runnable_test(path) and test_root(path) in roots)
    return named + [path for path in support if os.fsencode(PurePosixPath(path).stem) in text]
