"""The table of a run's options, from which both fronts make their flags. Every pytest run loads it.

To add an option, give `RunOptions` a field and this table a row.
"""

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from .selection import DEFAULT_FOLDERS

if TYPE_CHECKING:
    import pytest


class Option(NamedTuple):
    """One option: pytest's `--pairmark-NAME`, the ini option `pairmark_NAME`, a command's `--NAME`."""

    name: str
    kind: str  # "switch", or one of the kinds of value in `run/option_values.py`
    help: str
    flag_of: str = ""  # the commands that have it as a flag
    ini_for: str = ""  # the commands that obey the project's value. `run` obeys all
    has_ini: bool = True

    @property
    def key(self) -> str:
        """Its name in an ini file, and in pytest's parsed arguments."""
        return f"pairmark_{self.name}"

    def flag(self, prefix: str = "--pairmark-") -> str:
        return prefix + self.name.replace("_", "-")

    @property
    def argparse_keywords(self) -> dict[str, Any]:
        if self.kind == "switch":
            return {"help": self.help, "action": "store_true", "default": None}
        return {"help": self.help, "metavar": _METAVARS.get(self.kind, self.kind.upper())}


_METAVARS = {
    **dict.fromkeys(["agents", "judges"], "A,B"),
    **dict.fromkeys(["repeat", "integer", "tokens"], "N"),
    "seal": "{false,auto,true}",
    "gate": "{exact,suite}",
}
_RACING = "task doctor compare"
_PAYING = f"{_RACING} rejudge"
_DECIDING = "compare standings"
_SHOWING = f"{_DECIDING} report"

OPTIONS = (
    Option("agents", "agents", "race these agents instead of each task's own", "task doctor", "task"),
    Option("judges", "judges", "ask these judges; '' or none for none", _PAYING, "task"),
    Option("repeat", "repeat", "race each task N times"),
    Option("seed", "integer", "seed for the order of tasks, of trees and of ballots", _DECIDING, _DECIDING),
    Option("html", "path", "also write the HTML report here", _SHOWING),
    Option("json", "path", "also write run.json here"),
    Option("markdown", "path", "write a summary for a pull request or a CI job page", _SHOWING),
    Option("csv", "path", "write one row for each attempt", _SHOWING),
    Option("seal", "seal", "confine agents, judges and checks to their trees", _RACING, _RACING),
    Option("margin", "share", "how much less the agent to use may solve (0.1)", _DECIDING, _DECIDING),
    Option("baseline", "path", "compare with this baseline, and fail on regressions"),
    Option("gate", "gate", "how to compare with the baseline (default: exact)"),
    Option("gate_cost", "ratio", "fail if cost is shown to have risen by more than this ratio"),
    Option("max_cost", "usd", "start no race once agents and judges have cost this much", _PAYING, _PAYING),
    Option("max_tokens", "tokens", "start no race once this many tokens are used", _PAYING, _PAYING),
    Option("wait", "time", "the longest wait for one usage limit (compare: 6h, else 0)", _PAYING, _PAYING),
    Option("extra_usage", "switch", "go on at API prices when a plan is spent", _PAYING, _PAYING),
    Option("sandboxed", "switch", "run the agents in their CLIs' restricted modes", _RACING, _RACING),
    Option("reuse", "switch", "let stored attempts and judges' answers stand in for the same new ones"),
    Option("until_decided", "switch", "race tasks in random order, and stop when it is known which to use"),
    Option("keep", "switch", "keep the agents' trees, until `pairmark clean`"),
    Option("live", "switch", "serve a live page on 127.0.0.1", "compare"),
    Option("parallel_checks", "switch", "let workers on one machine run checks at once", ini_for="compare"),
    # These spend money or overwrite a file, so they must be typed.
    Option("save_baseline", "path", "write the results to this baseline, keeping the rest", has_ini=False),
    Option("resume", "run", "finish an interrupted run: its id, or `last`", "compare", has_ini=False),
)
INI_NAMES = frozenset({"pairmark_dirs", *(option.key for option in OPTIONS if option.has_ini)})
_INI_TYPES: dict[str, Literal["args", "bool"]] = {"agents": "args", "judges": "args", "switch": "bool"}


def add_options(parser: "pytest.Parser") -> None:
    group = parser.getgroup("pairmark", "racing coding agents")
    group.addoption("--pairmark", action="store_true", help="add the races folders to the collection")
    parser.addini("pairmark_dirs", "the races folders", type="args", default=list(DEFAULT_FOLDERS))
    for option in OPTIONS:
        group.addoption(option.flag(), **option.argparse_keywords)
        if option.has_ini:
            parser.addini(option.key, option.help, type=_INI_TYPES.get(option.kind, "string"), default=None)
