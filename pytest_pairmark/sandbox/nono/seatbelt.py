"""Taking parts out of nono's grants on macOS. The launcher imports this file, without our package.

nono puts these rules after its own, and in Seatbelt the last rule that matches decides.
"""

import os

_VERDICTS = {"none": ("deny", "deny"), "read": ("allow", "deny"), "write": ("allow", "allow")}
_ALWAYS = [
    "(allow file-read-metadata)",  # as on Linux. A search of PATH would stop at the first refusal
    "(allow ipc-posix-sem*)",  # Python's multiprocessing
]


def exceptions(rules: dict[str, str]) -> list[str]:
    """Seatbelt's rules that give each path no more than its nearest rule does. Outer paths come first."""
    lines = list(_ALWAYS)
    above_exceptions: set[str] = set()
    for path, access in rules.items():
        if path == "/":
            continue  # nono has granted it
        read, write = _VERDICTS[access]
        below = f"(subpath {_quoted(path)})"
        lines += [f"({read} file-read-data {below})", f"({write} file-write* {below})"]
        if access == "write":
            lines.append(f"(allow network-bind network-outbound {below})")  # its own Unix sockets
        else:
            while (path := os.path.dirname(path)) != "/":
                above_exceptions.add(path)
    # Rules go by name, so a folder above an exception must keep its name.
    return lines + [f"(deny file-write* (literal {_quoted(path)}))" for path in sorted(above_exceptions)]


def _quoted(path: str) -> str:
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"') + '"'
