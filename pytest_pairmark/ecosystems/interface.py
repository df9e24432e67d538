"""What an ecosystem tells pairmark. It overrides only what applies to it."""


class Ecosystem:
    """A language with its package managers and build tools."""

    name: str
    suffixes: tuple[str, ...]  # of its source files
