"""Taking parts out of nono's grants on Linux. The launcher imports this file, without our package.

Landlock cannot deny, but a process must satisfy each of its layers. So a second layer grants all that lies
around each exception. nono cannot make that layer: it grants listing only together with reading, and Python
imports nothing from a folder that it cannot list.
"""

import ctypes
import os
import struct

# From linux/landlock.h. The calls have these numbers on every architecture that nono is built for.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_BENEATH = 1
_WRITE_FILE, _READ_FILE, _REFER, _TRUNCATE = 1 << 1, 1 << 2, 1 << 13, 1 << 14
_REMOVE_AND_MAKE = sum(1 << bit for bit in range(4, 13))
_OF_FILES = _READ_FILE | _WRITE_FILE | _TRUNCATE
_RIGHTS = {"none": 0, "read": _READ_FILE, "write": _OF_FILES | _REMOVE_AND_MAKE | _REFER}
_CAPABILITY_VERSION = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)


def exceptions(rules: dict[str, str]) -> int:
    """A descriptor of the ruleset that gives each path no more than its nearest rule does."""
    ruleset = _call(_CREATE_RULESET, struct.pack("Q", _RIGHTS["write"]), 8, 0)
    throughout: dict[str, int] = {}  # for each folder with a rule below it, the rights of all such rules
    for path, access in rules.items():
        while path != "/":
            path = os.path.dirname(path)
            throughout[path] = throughout.get(path, ~0) & _RIGHTS[access]

    def grant(path: str, rights: int) -> None:
        whole = rights & throughout.get(path, ~0)
        _add_rule(ruleset, path, whole)
        if whole != rights:
            for entry in _entries(path):
                if entry not in rules:
                    grant(entry, rights)

    for path, access in rules.items():
        grant(path, _RIGHTS[access])
    return ruleset


def enforce(ruleset: int) -> None:
    """Add the layer, and give up root's capabilities, some of which reach past Landlock."""
    _call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    if _libc.capset(struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24)):
        raise OSError(ctypes.get_errno(), "the capabilities cannot be dropped")


def _entries(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder)]
    except OSError:
        return []


def _add_rule(ruleset: int, path: str, rights: int) -> None:
    """A link gets no rights: what it leads to has its own. Nor does what has gone, or can take no rule."""
    if not rights or os.path.islink(path):
        return
    try:
        descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        try:
            allowed = rights if os.path.isdir(descriptor) else rights & _OF_FILES
            _call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", allowed, descriptor), 0)
        finally:
            os.close(descriptor)
    except OSError:
        return


def _call(number: int, *arguments: int | bytes) -> int:
    values = [each if isinstance(each, bytes) else ctypes.c_long(each) for each in (number, *arguments)]
    result: int = _libc.syscall(*values)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock refused: {os.strerror(ctypes.get_errno())}")
    return result
