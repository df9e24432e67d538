"""The command-line flags and ini options."""

from argparse import SUPPRESS
from typing import Literal

import pytest

from .selection import DEFAULT_FOLDERS

# name, metavar, help. Each is a flag --pairmark-NAME and an ini option pairmark_NAME.
_VALUES = (
    ("agents", "A,B", "race these agents instead of each task's own"),
    ("judges", "A,B", "ask these judges instead of each task's own; '' for none"),
    ("repeat", "N", "race each task N times"),
    ("seed", "N", "seed for dealing trees, and for the order of tasks and of patches on ballots"),
    ("html", "PATH", "also write the HTML report here"),
    ("json", "PATH", "also write run.json here"),
    ("markdown", "PATH", "write a summary for a pull request or a CI job page"),
    ("csv", "PATH", "write one row for each attempt"),
    ("seal", "{false,auto,true}", "confine agents, judges and checks to their trees"),
    ("margin", "SHARE", "how much less a cheaper agent may solve and still be the answer (default: 0.1)"),
    ("baseline", "PATH", "compare with this baseline, and fail on regressions"),
    ("gate", "{exact,suite}", "how to compare with the baseline (default: exact)"),
    ("gate-cost", "RATIO", "fail if cost is shown to have risen by more than this ratio"),
    ("max-cost", "USD", "start no race once agents and judges have cost this much"),
    ("max-tokens", "N", "start no race once agents and judges have used this many tokens"),
)
_SWITCHES = (
    ("sandboxed", "run the agents in their CLIs' restricted modes"),
    ("reuse", "let stored attempts and judges' answers stand in for the same new ones"),
    ("until-decided", "race tasks in random order, and stop when it is known which agent to use"),
    ("keep", "keep the agents' trees, until `pairmark clean`"),
    ("live", "serve a live page on 127.0.0.1"),
    ("parallel-checks", "let the checks of workers on one machine run at the same time"),
)
# These spend money or overwrite a file, so they have no ini form.
_TYPED_ONLY = (
    ("save-baseline", "PATH", "write the results to this baseline, keeping what was not run"),
    ("resume", "RUN", "finish an interrupted run: its id, or `last`"),
    ("rejudge", "RUN", SUPPRESS),  # for `pairmark rejudge`
)
INI_NAMES = frozenset(f"pairmark_{row[0]}".replace("-", "_") for row in (*_VALUES, *_SWITCHES, ("dirs",)))


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("pairmark", "racing coding agents")
    group.addoption("--pairmark", action="store_true", help="add the races folders to the collection")
    parser.addini("pairmark_dirs", "the races folders", type="args", default=list(DEFAULT_FOLDERS))
    for name, metavar, text in (*_VALUES, *_TYPED_ONLY):
        group.addoption(f"--pairmark-{name}", metavar=metavar, help=text)
    for name, metavar, text in _VALUES:
        kind: Literal["args", "string"] = "args" if metavar == "A,B" else "string"
        parser.addini(f"pairmark_{name.replace('-', '_')}", text, type=kind, default=None)
    for name, text in _SWITCHES:
        group.addoption(f"--pairmark-{name}", action="store_true", help=text)
        parser.addini(f"pairmark_{name.replace('-', '_')}", text, type="bool", default=False)
