"""What pairmark knows of each language and its tools. A new ecosystem is a folder here, and a line below."""

from ..grading.kinds import Kinds
from ..sandbox.toolchains import GENERAL_TOOLCHAIN
from .go import Go
from .interface import Ecosystem
from .node import Node
from .python import Python
from .rust import Rust

ECOSYSTEMS: tuple[Ecosystem, ...] = (Node(), Python(), Rust(), Go())

# Their facts, joined, for the layers below, which take them as data.
TOOLCHAIN = sum((each.toolchain for each in ECOSYSTEMS), GENERAL_TOOLCHAIN)
CONVENTIONS = tuple(each.conventions for each in ECOSYSTEMS)
kinds = Kinds({each.suffixes: each.files for each in ECOSYSTEMS})


def ecosystem_of(path: str) -> Ecosystem | None:
    """The ecosystem of a source file, by its suffix."""
    return next((each for each in ECOSYSTEMS if path.endswith(each.suffixes)), None)
