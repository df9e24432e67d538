"""The real package managers, which .ci/managers installs."""

import os
import shutil
from pathlib import Path

from sample import unless_missing


def put_on_path(repo, manager):
    """Give a test one of them. npm comes with Node."""
    if manager == "npm" and shutil.which("npm"):
        return
    folder = os.environ.get("PAIRMARK_TEST_MANAGERS")
    if not (folder and Path(folder, manager).exists()):
        unless_missing(f"{manager} is not installed: run `source .ci/managers FOLDER`")
    (repo.programs / manager).symlink_to(Path(folder, manager))
