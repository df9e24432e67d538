"""What pairmark knows of each language and its tools. A new ecosystem is a folder here, and a line below."""

import re

from ..grading.kinds import Kinds
from ..sandbox.toolchains import GENERAL_TOOLCHAIN
from ..workspace.paths import Generated
from ..workspace.relocate import PathHolders
from .go import Go
from .interface import Ecosystem
from .node import Node
from .python import Python
from .ruby import Ruby
from .rust import Rust

ECOSYSTEMS: tuple[Ecosystem, ...] = (Node(), Python(), Rust(), Go(), Ruby())

# Their facts, joined, for the layers below, which take them as data.
TOOLCHAIN = sum((each.toolchain for each in ECOSYSTEMS), GENERAL_TOOLCHAIN)
CONVENTIONS = tuple(each.conventions for each in ECOSYSTEMS)
PATH_HOLDERS = sum((each.path_holders for each in ECOSYSTEMS), PathHolders())
REWRITTEN = re.compile(f"/(?:{'|'.join(name for each in ECOSYSTEMS for name in each.rewritten)})(?:/|$)")
GENERATED = Generated(
    names=(".pairmark", ".DS_Store", *(name for each in ECOSYSTEMS for name in each.generated.split())),
    markers=("CACHEDIR.TAG", *(name for each in ECOSYSTEMS for name in each.generated_markers.split())),
    large=tuple(name for each in ECOSYSTEMS for name in each.large_folders.split()),
)
kinds = Kinds({each.suffixes: each.files for each in ECOSYSTEMS})


def ecosystem_of(path: str) -> Ecosystem | None:
    """The ecosystem of a source file, by its suffix."""
    return next((each for each in ECOSYSTEMS if path.endswith(each.suffixes)), None)
