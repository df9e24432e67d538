"""The first program in a seal: `launcher.py LIBRARY FD RULE... -- COMMAND...`.

It seals itself, says so through FD, and becomes the command. A rule is `none:PATH`, `read:PATH`,
`write:PATH` or `port:NUMBER`, and outer paths come first. With a port, all the rest of the network is closed.

nono only grants. Where a rule takes away a part of a grant, a file beside this one does that for each system.
These files run without our package, and import little in order to start quickly.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def load_nono(library: str) -> "Any":
    """nono's compiled module alone. Its package takes a hundred times as long to import."""
    sys.path.append(library)
    try:
        return __import__("_nono_py")
    finally:
        sys.path.remove(library)


def seal(library: str, rules: dict[str, str], ports: list[int]) -> None:
    nono = load_nono(library)
    modes = {"read": nono.AccessMode.READ, "write": nono.AccessMode.READ_WRITE}
    granted = nono.CapabilitySet()
    for path, access in rules.items():
        if access in modes:
            allow = granted.allow_path if os.path.isdir(path) else granted.allow_file
            allow(path, modes[access])
    if ports:
        granted.block_network()
    for port in ports:
        granted.allow_localhost_port(port)

    sys.path.append(os.path.dirname(__file__))
    if sys.platform == "darwin":
        for rule in __import__("seatbelt").exceptions(rules):
            granted.platform_rule(rule)
        nono.apply(granted)
    else:
        landlock = __import__("landlock")
        exceptions = landlock.exceptions(rules)  # while every folder can still be listed
        nono.apply_seccomp(granted)  # Landlock, and a filter for what it does not cover, such as UDP
        landlock.enforce(exceptions)


def main(arguments: list[str]) -> None:
    library, outside, *rest = arguments
    split = rest.index("--")
    words = [word.split(":", 1) for word in rest[:split]]
    rules = {value: kind for kind, value in words if kind != "port"}
    seal(library, rules, [int(value) for kind, value in words if kind == "port"])
    os.write(int(outside), b"started")
    os.close(int(outside))
    # Python ignores these two, and the command would inherit that.
    signals = __import__("_signal")
    signals.signal(signals.SIGPIPE, signals.SIG_DFL)
    signals.signal(signals.SIGXFSZ, signals.SIG_DFL)
    os.execv(rest[split + 1], rest[split + 1 :])


if __name__ == "__main__":
    main(sys.argv[1:])
