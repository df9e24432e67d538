"""Reading the commands of a make target."""

import re

_VARIABLE = re.compile(r"(?m)^(export +)?(\w+) *[:?]?= *([^#\n]*)")
_REFERENCE = re.compile(r"\$[({](\w+)[)}]")
_DEEPEST = 5


def recipe(target: str, makefile: str) -> list[str]:
    """Shell lines for a target: its exports, a `make` for each target that it needs, and its own.

    There are none if a line needs more of make than plain variables.
    """
    makefile = makefile.replace("\\\n", " ")
    rule = _rule(target, makefile)
    if rule is None:
        return []
    assignments = _VARIABLE.findall(makefile)
    values = {"MAKE": "make"} | {name: value.strip() for _, name, value in assignments}
    lines = [f'export {name}="{value.strip()}"' for exported, name, value in assignments if exported]
    lines += [f"make {name}" for name in rule[1].partition("#")[0].split() if _rule(name, makefile)]
    lines += [line.lstrip("\t@-") for line in rule[2].splitlines()]
    for _ in range(_DEEPEST):
        # One that the file never mentions otherwise, such as $(ARGS), is for the command line.
        lines = [_REFERENCE.sub(lambda found: _value(found, values, makefile), line) for line in lines]
    return [] if any("$" in line for line in lines) else lines


def _rule(target: str, makefile: str) -> re.Match[str] | None:
    return re.search(
        rf"(?m)^(?:[\w.-]+ )*{re.escape(target)}(?: [\w.-]+)* *:(?!=)(.*)\n?((?:\t.*\n?)*)", makefile
    )


def _value(reference: re.Match[str], values: dict[str, str], makefile: str) -> str:
    name = reference[1]
    is_set_once = len(re.findall(rf"(?m)^\s*(?:export +)?{name} *[:?+!]?=", makefile)) <= 1
    if name in values and is_set_once:
        return values[name]
    return "" if is_set_once and re.search(r"(?i)args|opts|flags", name) else reference[0]
