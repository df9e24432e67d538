"""Python, with pip, uv and Poetry."""

from ..interface import Ecosystem


class Python(Ecosystem):
    name = "python"
    suffixes = (".py",)
