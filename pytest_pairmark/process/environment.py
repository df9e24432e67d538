"""The environment that child processes start from."""

import os
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase

from .secrets import holds_secret

# These would make trees share their build output, so that one could test what its rival had built.
_SHARED_OUTPUT = frozenset(
    {
        "CARGO_BUILD_BUILD_DIR",
        "CARGO_BUILD_TARGET_DIR",
        "CARGO_TARGET_DIR",
        "COVERAGE_FILE",
        "MIX_BUILD_PATH",
        "MIX_BUILD_ROOT",
        "MYPY_CACHE_DIR",
        "NX_CACHE_DIRECTORY",
        "PYTHONPYCACHEPREFIX",
        "RUFF_CACHE_DIR",
        "TOX_WORK_DIR",
    }
)
# These would point a child at the user's repository or environment, or change its tests.
_WITHHELD = _SHARED_OUTPUT | frozenset(
    {
        "CLAUDECODE",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_DIR",
        "GIT_INDEX_FILE",
        "GIT_NAMESPACE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_WORK_TREE",
        "OLDPWD",
        "PAIRMARK_STANDALONE",
        "PYTEST_ADDOPTS",
        "PYTEST_CURRENT_TEST",
        "PYTEST_PLUGINS",
        "PYTEST_VERSION",
        "UV_PROJECT_ENVIRONMENT",
    }
)
# No process could reach the network without these. A seal's gateway keeps their passwords outside.
_PROXIES = ("http_proxy", "https_proxy", "all_proxy")


def environment(*layers: Mapping[str, str | None], passing: Collection[str] = ()) -> dict[str, str]:
    """Our own environment, made safe for a child, under `layers`. None in a layer removes a variable.

    Secrets are left out, except those whose names match a pattern in `passing`.
    """
    left_out = _WITHHELD.union(withheld_secrets(passing))
    if any(name.startswith("GIT_CONFIG_") for name in left_out):
        left_out |= {"GIT_CONFIG_COUNT"}  # git refuses to start if a setting that this counts is missing
    merged: dict[str, str | None] = {
        name: value
        for name, value in os.environ.items()
        if name not in left_out and not name.startswith(("PYTEST_XDIST_", "PAIRMARK_TASK_"))
    }
    merged["PAIRMARK_RACE"] = "1"  # no pytest started inside a race ever races
    for layer in layers:
        merged.update(layer)
    return {name: value for name, value in merged.items() if value is not None}


def withheld_secrets(passing: Collection[str] = ()) -> list[str]:
    """The names of our variables that hold a secret and match no pattern in `passing`, whatever the case."""
    patterns = [pattern.upper() for pattern in (*passing, *_PROXIES)]
    return sorted(
        name
        for name, value in os.environ.items()
        if holds_secret(name, value) and not any(fnmatchcase(name.upper(), each) for each in patterns)
    )
