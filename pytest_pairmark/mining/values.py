"""The numbers, constants, defaults and orders of values that a solution chooses, each with another for it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ..syntax.source import Span
from .commits import Commit
from .mutations import Edit, Mutation
from .source_text import NAME, SourceText, label_of

# Not an index or a bound of a slice: those follow from the data.
_NUMBER = re.compile(
    r"(?<![\w#])(?<!\w\.)(?<!\w\[)"
    r"(?>0x(?:_?[\da-fA-F]){1,32}|0o[0-7]+|0b[01]+|\d(?:_?\d){0,31}(?:\.\d+)?)(?!:?\])"
)
_CONSTANT = re.compile(r"\b(?P<group>[A-Z]\w*(?:\.|::))[A-Z]\w*\b(?![.(:])")  # as in `Format.CSV`
_DEFAULT = re.compile(r"""(?im)^(?P<setting>.*default\w* *[=:] *)(?P<value>["'][\w-]+["']|true\b|false\b)""")
_QUOTED_NAME = re.compile(r"""["']([\w-]+)["']""")
_NO_CHOICE = (0, 1)
_OFTEN_NO_CHOICE = 2


def value_mutations(commit: Commit) -> list[Mutation]:
    before = [SourceText.versions(file)[0] for file in commit.code_files]
    after = [SourceText.of(file) for file in commit.code_files]
    tests = [SourceText.of(file) for file in commit.test_files]
    return [
        *_of_numbers(before, after, tests),
        *_of_constants(after, tests),
        *_of_defaults(before, after),
        *_of_orders(before, after, tests),
    ]


def _added(
    pattern: re.Pattern[str], sources: Sequence[SourceText]
) -> dict[str, list[tuple[SourceText, Span]]]:
    """Where each match stands in the code of the added lines."""
    places: dict[str, list[tuple[SourceText, Span]]] = {}
    for source in sources:
        for found in pattern.finditer(source.code):
            if source.is_added(found.start()):
                places.setdefault(found[0], []).append((source, Span(*found.span())))
    return places


def _edits(places: Sequence[tuple[SourceText, Span]], text: str) -> list[Edit]:
    return [Edit(source.path, span, text) for source, span in places]


def _of_numbers(
    before: Sequence[SourceText], after: Sequence[SourceText], tests: Sequence[SourceText]
) -> Iterator[Mutation]:
    """The tests need not spell a number out to depend on it: they may count, or give a bound."""
    gained = Counter(number for source in after for number in _NUMBER.findall(source.code))
    gained.subtract(number for source in before for number in _NUMBER.findall(source.code))
    in_tests = _added(_NUMBER, tests)
    for number, places in _added(_NUMBER, after).items():
        value = float(number) if "." in number else int(number, 0 if number[1:2].isalpha() else 10)
        other = str(value * 2 + 1)
        control = _edits(in_tests.get(number, []), other) if value == _OFTEN_NO_CHOICE else []
        if gained[number] > 0 and value not in _NO_CHOICE and (control or value != _OFTEN_NO_CHOICE):
            source, span = places[0]
            fact = f"the number {number} in `{source.function_at(span.start)}`"
            yield Mutation(fact, _edits(places, other), words=number, control=control, likely=False)


def _of_constants(after: Sequence[SourceText], tests: Sequence[SourceText]) -> Iterator[Mutation]:
    """Each constant that the code and the tests both name, exchanged for another of its group."""
    in_tests = _added(_CONSTANT, tests)
    known = [found for source in (*after, *tests) for found in _CONSTANT.finditer(source.code)]
    for constant, places in _added(_CONSTANT, after).items():
        others = [found[0] for found in known if constant.startswith(found["group"]) and found[0] != constant]
        if others and constant in in_tests:
            source, span = places[0]
            yield Mutation(
                fact=f"the value `{constant}` in `{source.function_at(span.start)}`",
                edits=_edits(places, others[0]),
                words=constant,
                control=_edits(in_tests[constant], others[0]),
                likely=False,
            )


def _of_defaults(before: Sequence[SourceText], after: Sequence[SourceText]) -> Iterator[Mutation]:
    """Each default that has changed, set back. Tests rely on one without ever naming it."""
    for old, new in zip(before, after, strict=True):
        earlier = {found["setting"]: found["value"] for found in _DEFAULT.finditer(old.text)}
        for found in _DEFAULT.finditer(new.text):
            span, was = Span(*found.span("value")), earlier.get(found["setting"], found["value"])
            if new.is_added(span.start) and was != found["value"]:
                # The line names the setting in quotes, as `--mode`, or else with its first word.
                names = _QUOTED_NAME.findall(found["setting"]) or NAME.findall(found["setting"])
                fact = f"the default {found['value']} for `{names[0]}` in `{new.function_at(span.start)}`"
                yield Mutation(fact, [Edit(new.path, span, was)], likely=False)


def _of_orders(
    before: Sequence[SourceText], after: Sequence[SourceText], tests: Sequence[SourceText]
) -> Iterator[Mutation]:
    """The values that a tested function starts to return together, in reverse."""
    tested = {name for source in tests for name in source.added_names}
    for old, new in zip(before, after, strict=True):
        known = _results(old)
        for (function, count), results in _results(new).items():
            if (function, count) in known or function.rpartition(".")[2] not in tested:
                continue
            edits = [
                Edit(new.path, span, new[other])
                for values in results
                for span, other in zip(values, reversed(values), strict=True)
            ]
            labels = max(([label_of(new[span]) for span in values] for values in results), key=_distinct)
            if _distinct(labels) == count:
                yield Mutation(f"`{function}` returns, in this order: {', '.join(labels)}", edits)
            else:
                yield Mutation(
                    f"the order of the {count} values from `{function}`", edits, can_be_listed=False
                )


def _distinct(labels: Sequence[str]) -> int:
    return len(set(labels))


def _results(source: SourceText) -> dict[tuple[str, int], list[list[Span]]]:
    """The values of each tuple or list that is returned, by function and by their number."""
    found: dict[tuple[str, int], list[list[Span]]] = {}
    for node in sorted(source.marked("results"), key=lambda node: node.start_byte):
        values = [
            Span(*each.byte_range) for each in node.named_children if each not in source.marked("comment")
        ]
        if len(values) > 1:
            found.setdefault((source.function_at(node.start_byte), len(values)), []).append(values)
    return found
