"""What a source file declares for other code to use: functions, classes, parameters, attributes. Pure."""

import ast
import re
import threading
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from .source_text import SourceText

Function = ast.FunctionDef | ast.AsyncFunctionDef
_PARAMETERS = r"\s*(?:<[^()]*>)?\s*(?P<parameters>\((?:[^()]|\([^()]*\))*\))"
_PATTERNS = [
    rf"\b(?:function\*?|fn|def|func(?: \([^()]*\))?)\s+(?P<name>\w+)(?:{_PARAMETERS})?",
    rf"\.(?P<name>\w+)\s*=\s*(?:async )?function ?\w*{_PARAMETERS}",
    rf"(?:\bexports\.|\bexport (?:const|let|var) )(?P<name>\w+)"
    rf"(?:\s*=\s*(?:async )?{_PARAMETERS}(?=[^\n]*=>))?",
    r"\b(?:class|interface|struct|enum|trait|type|pub const)\s+(?P<name>\w+)",
    # After the line above, so that a class with a constructor ends up with its parameters.
    rf"(?s)\bclass\s+(?P<name>\w+)(?:(?!\bclass\s).)*?\sconstructor{_PARAMETERS}",
    # A method: indented, and followed by its body.
    rf"(?m)^[ \t]+(?:(?:async|static|get|set|public) )*(?P<name>\w+){_PARAMETERS}(?::[^\n{{=]*)? ?\{{",
]
_INNER_FUNCTION = re.compile(r"[ \t]+(?:async )?function\b")
_PARSER = threading.Lock()  # neither `catch_warnings` nor the parser of Python 3.11 is safe in threads
_NO_METHODS = frozenset({"catch", "constructor", "for", "function", "if", "switch", "while", "with"})


@dataclass(frozen=True)
class Declaration:
    name: str
    kind: Literal["global", "member", "parameter"] = "global"
    owner: str = ""  # the class of a member, or the function of a parameter
    parameters: str = ""  # in brackets, if it can be called
    bases: tuple[str, ...] = ()  # of a class

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


def declarations(source: SourceText) -> list[Declaration]:
    module = parse_python(source.text) if source.path.endswith(".py") else None
    if module is None:
        return list(_by_pattern(source))
    found = list(_in_python_block(module, owner=""))
    if source.path.endswith("__init__.py"):  # what it imports, it exports
        imports = [node for node in module.body if isinstance(node, ast.ImportFrom) and node.level]
        found += [Declaration(alias.asname or alias.name) for node in imports for alias in node.names]
    return found


@lru_cache(maxsize=16)
def parse_python(text: str) -> ast.Module | None:
    """None if this Python cannot parse it. The result is shared, so it must not be changed."""
    try:
        with _PARSER, warnings.catch_warnings(action="ignore"):  # of invalid escapes in old code
            return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError):
        return None


def _by_pattern(source: SourceText) -> Iterator[Declaration]:
    for pattern in _PATTERNS:
        for found in re.finditer(pattern, source.code):
            line_start = source.code.rfind("\n", 0, found.start("name")) + 1
            if found["name"] in _NO_METHODS or _INNER_FUNCTION.match(source.code, line_start):
                continue
            parameters = ""
            if found.groupdict().get("parameters"):
                parameters = _on_one_line(source.text[slice(*found.span("parameters"))])
            yield Declaration(found["name"], parameters=parameters)


def _on_one_line(parameters: str) -> str:
    words = re.sub(r"(?s)/\*.*?\*/|(?<=\s)//[^\n]*", "", parameters[1:-1]).split()
    return f"({' '.join(words).removesuffix(',')})"


def _in_python_block(block: ast.AST, owner: str) -> Iterator[Declaration]:
    """What a module or a class declares, also below an `if` or a `try`."""
    kind: Literal["global", "member"] = "member" if owner else "global"
    for node in ast.iter_child_nodes(block):
        if isinstance(node, ast.ClassDef):
            methods = [each for each in node.body if isinstance(each, Function)]
            signatures = [_signature(method) for method in methods if method.name == "__init__"]
            bases = tuple(ast.unparse(base).partition("[")[0] for base in node.bases)
            declared = Declaration(node.name, kind, owner, "".join(signatures[-1:]), bases)
            yield declared
            yield from _in_python_block(node, declared.full_name)
        elif isinstance(node, Function):
            yield from _in_python_function(node, kind, owner)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield Declaration(node.id, kind, owner)
        elif not isinstance(node, ast.expr):
            yield from _in_python_block(node, owner)


def _in_python_function(
    node: Function, kind: Literal["global", "member"], owner: str
) -> Iterator[Declaration]:
    is_property = any("property" in ast.unparse(decorator) for decorator in node.decorator_list)
    function = Declaration(node.name, kind, owner, parameters="" if is_property else _signature(node))
    yield function
    called_as = owner if node.name == "__init__" else function.full_name
    for parameter in (*node.args.args, *node.args.kwonlyargs):
        if parameter.arg not in ("self", "cls"):
            yield Declaration(parameter.arg, "parameter", called_as)
    for each in ast.walk(node) if owner else ():
        match each:
            case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                yield Declaration(each.attr, "member", owner)


def _signature(function: Function) -> str:
    """Its parameters and their defaults, without `self` and annotations."""

    def bare(parameters: list[ast.arg]) -> list[ast.arg]:
        return [ast.arg(each.arg) for each in parameters if each.arg not in ("self", "cls")]

    given = function.args
    arguments = ast.arguments(
        posonlyargs=bare(given.posonlyargs),
        args=bare(given.args),
        vararg=given.vararg and ast.arg(given.vararg.arg),
        kwonlyargs=bare(given.kwonlyargs),
        kw_defaults=given.kw_defaults,
        kwarg=given.kwarg and ast.arg(given.kwarg.arg),
        defaults=given.defaults,
    )
    return f"({ast.unparse(arguments)})"
