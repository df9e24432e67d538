"""A language as plain data. Each ecosystem lists its own as `GRAMMARS` in its `grammar.py`."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path


@dataclass(frozen=True)
class Grammar:
    """A tree-sitter grammar, and a query that marks what pairmark reads. Every capture is optional.

    Texts: `@comment`, `@string` and `@regex`. A `@raw` string has no escapes. A string's content is
    its named children, less each `@quote`.

    Declarations, each with its `@name`: `@class`, `@function`, `@constructor`, `@variable`, `@parameter`
    (one that a caller can name), `@attribute` (a member that a method sets) and `@reexport`. Beside the
    name may stand `@parameters`, less what is `@omitted`, and an `@owner` that does not enclose it. A
    `@scope` owns what it encloses and declares nothing. Nothing within a `@local` is declared.
    `@base` is a class's base class, and `@private` a declaration that other packages cannot use. A `@type` is
    that of a function's result or of a variable, and a `@field` belongs to a record with no constructor.

    Tests: a `@test` has a `@name`, and a `@title` is a string that may name one. `@suite` is any sign that
    a file has tests, such as a class of them. `@summary` is a function's docstring, `@statement` a part of
    a test file that can change alone, and `@test_module` holds the tests within a source file.

    Others: `@import`, `@strict_import` (one that must be used), `@key` (of an object or of options),
    `@error` (a type that is raised), `@annotation` (what only a type checker reads) and
    `@results` (values that are returned together).
    """

    module: str  # of its wheel
    suffixes: tuple[str, ...]
    query: str
    function: str = "language"  # of the module, which returns the grammar
    sign_of_tests: str = "(?!)"  # a regular expression, for a file whose syntax error may hide its tests
    package_file: str = ""  # the stem of a file that is imported by the name of its folder
    general_error: str = "Error"  # the type of error that says least


def grammar_of(path: str) -> Grammar | None:
    """The grammar of a source file, by its suffix."""
    return next((grammar for grammar in _grammars() if path.endswith(grammar.suffixes)), None)


@cache
def _grammars() -> list[Grammar]:
    """They are found by their file's name, because the runners read source and lie below the ecosystems."""
    files = sorted(Path(__file__).parents[1].glob("ecosystems/*/grammar.py"))
    modules = [import_module(f"pytest_pairmark.ecosystems.{file.parent.name}.grammar") for file in files]
    return [grammar for module in modules for grammar in module.GRAMMARS]
