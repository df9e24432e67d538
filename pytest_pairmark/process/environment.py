"""The environment that child processes start from."""

import os
from collections.abc import Mapping

# These would point a child at the user's repository, change its tests, or share its build output.
_WITHHELD = frozenset(
    {
        "CARGO_TARGET_DIR",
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
