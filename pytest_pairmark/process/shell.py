"""Starting the system's shell without losing variables to it."""

import shlex
from collections.abc import Mapping


def shell(script: str, env: Mapping[str, str]) -> list[str]:
    """The command line that runs a script in /bin/sh, whose children then get all of `env`.

    macOS keeps the loader's variables from its own programs, so the script sets them again.
    """
    lost = [name for name in env if name.startswith("DYLD_") and name.isidentifier()]
    exports = "".join(f"export {name}={shlex.quote(env[name])}; " for name in lost)
    return ["/bin/sh", "-c", exports + script]
