"""Go, with its modules."""

from ..interface import Ecosystem


class Go(Ecosystem):
    name = "go"
    suffixes = (".go",)
