"""The environment that child processes start from."""

import os
from collections.abc import Mapping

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
        "PAIRMARK_OPEN_BROWSER",
        "PAIRMARK_STANDALONE",
        "PYTEST_ADDOPTS",
        "PYTEST_CURRENT_TEST",
        "PYTEST_PLUGINS",
        "PYTEST_VERSION",
        "UV_PROJECT_ENVIRONMENT",
    }
)


def environment(*layers: Mapping[str, str | None]) -> dict[str, str]:
    """Our own environment, made safe for a child, under `layers`. None in a layer removes a variable."""
    merged: dict[str, str | None] = {
        name: value
        for name, value in os.environ.items()
        if name not in _WITHHELD and not name.startswith(("PYTEST_XDIST_", "PAIRMARK_TASK_"))
    }
    merged["PAIRMARK_RACE"] = "1"  # no pytest started inside a race ever races
    for layer in layers:
        merged.update(layer)
    return {name: value for name, value in merged.items() if value is not None}
