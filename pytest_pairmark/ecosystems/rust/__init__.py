"""Rust, with Cargo."""

from ..interface import Ecosystem


class Rust(Ecosystem):
    name = "rust"
    suffixes = (".rs",)
