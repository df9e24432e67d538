"""The new names and texts of a solution that its tests might depend on, each with an edit that changes it.

Nothing is decided here. `needs.py` makes each edit, and sees whether the tests notice.
"""

import builtins
import codecs
import keyword
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from ..ecosystems import kinds
from ..syntax.source import Declaration, Span
from ..text import one_line
from .commits import Commit
from .source_text import NAME, Literal, SourceText

_SHORTEST_WORD = 3
_LONGEST_EXAMPLE = 300
_MOST_PLACES = 3  # that one fact names
_LANGUAGE_WORDS = frozenset({*dir(builtins), *keyword.kwlist, "const", "let", "new", "null", "undefined"})


class Edit(NamedTuple):
    path: str
    span: Span
    text: str


@dataclass(frozen=True)
class Mutation:
    fact: str  # what the prompt must say if the tests notice the edits
    edits: Sequence[Edit]
    moves: dict[str, str] = field(default_factory=dict)  # new paths, by old
    words: str = ""  # a prompt that has these needs no fact
    # The same change in the tests. If it does not make them pass again, the edits have only broken the
    # solution: the word belongs to a library, say. Empty where the word is plainly the solution's own.
    control: Sequence[Edit] = ()
    private_name: str = ""
    likely: bool = True  # the others are tried together
    certain: bool = False  # needs no run
    milder: "Mutation | None" = None  # to try if the control shows that the edits have broken the solution
    can_be_listed: bool = True  # False: the fact only names what a person must add to the prompt
    is_detail: bool = False  # the fact does not say which feature is meant


def mutations(commit: Commit) -> list[Mutation]:
    """One for each new file, name, text and type of error that the commit's tests may depend on."""
    change = _Change(commit)
    declared = _new_declarations(change)
    return [
        *_of_files(change),
        *(_of_declared_name(change, name, places) for name, places in declared.items()),
        *_of_texts(change),
        *_of_errors(change, apart_from=declared),
        *_of_other_names(change, apart_from=declared),
    ]


def mutated_files(commit: Commit, edits: Iterable[Edit], moves: dict[str, str]) -> dict[str, bytes | None]:
    """The files that differ from the commit's after these edits. None removes a file."""
    originals = {file.path: file.after for file in (*commit.code_files, *commit.test_files)}
    texts: dict[str, str] = {}
    last_start: dict[str, int] = {}
    # From the end, so that no edit moves the place of the next. Of two edits that overlap, one is made.
    for (path, span), text in sorted(
        {(path, span): text for path, span, text in edits}.items(), reverse=True
    ):
        if span.end <= last_start.get(path, span.end):
            whole = texts.get(path, originals[path])
            texts[path] = whole[: span.start] + text + whole[span.end :]
            last_start[path] = span.start

    files: dict[str, bytes | None] = {}
    for path, text in texts.items():
        files[path] = text.encode(errors="surrogateescape")
    for old_path, new_path in moves.items():
        files[new_path] = files.get(old_path) or commit.after(old_path)
        files[old_path] = None
    return files


class _Change:
    """A commit's code before and after, and what it adds to the tests."""

    def __init__(self, commit: Commit) -> None:
        self.commit = commit
        self.before = [SourceText.versions(file)[0] for file in commit.code_files]
        self.after = [SourceText.of(file) for file in commit.code_files]
        self.tests = [SourceText.of(file) for file in commit.test_files]
        self.test_text = "\n".join(
            source.added_without_comments if kinds.is_test_code(source.path) else file.added_text
            for file, source in zip(commit.test_files, self.tests, strict=True)
        )
        self.test_words = set(NAME.findall(self.test_text))

    @cached_property
    def test_strings(self) -> list[str]:
        """What the tests may compare a text with: their strings, and their data files, such as snapshots."""
        strings = []
        for file, source in zip(self.commit.test_files, self.tests, strict=True):
            strings += source.added_strings if kinds.is_test_code(file.path) else [file.added_text]
        return strings

    @cached_property
    def test_literals(self) -> list[str]:
        """Every text of the test files, old or new. One that is spelt in several strings is joined."""
        return [literal.readable for source in self.tests for literal in source.literals()]


def scramble(text: str) -> str:
    """The text with every letter replaced. A name stays a name, and keeps its capitals."""
    return re.sub(r"[^\W\da-zA-Z_]", "x", codecs.encode(text, "rot13"))


def _renamed(name: str, sources: Iterable[SourceText]) -> list[Edit]:
    edits = []
    for source in sources:
        edits += [Edit(source.path, span, scramble(name)) for span in source.added_names.get(name, ())]
    return edits


def _replaced(word: str, sources: Iterable[SourceText]) -> list[Edit]:
    """Edits that change a word in the added lines, in strings too."""
    edits = []
    for source in sources:
        for found in re.finditer(rf"(?<!\w)({re.escape(word)})(?!\w)", source.text):
            if source.is_added(found.start(1)):
                edits.append(Edit(source.path, Span(*found.span(1)), scramble(word)))
    return edits


def _is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")


def _of_files(change: _Change) -> Iterator[Mutation]:
    added = [PurePosixPath(path) for path in change.commit.code if change.commit.changes[path] == "A"]
    packages = {source.path for source in change.after if _is_package(source)}
    for path in added:
        # A package is imported by the name of its folder.
        module = path.parent if str(path) in packages else path
        if not module.stem or not re.search(rf"(?<!\w){re.escape(module.stem)}(?!\w)", change.test_text):
            continue
        renamed = module.with_stem(scramble(module.stem))
        moved = [each for each in added if each.is_relative_to(module)]
        edits = [
            edit
            for source in change.after
            for edit in _replaced(module.stem, [source])
            if source.is_imported(edit.span.start) or source.text.endswith("/", 0, edit.span.start)
        ]
        yield Mutation(
            fact=f"a new file `{path}`",
            edits=edits,
            moves={str(each): str(renamed / each.relative_to(module)) for each in moved},
            words=str(path),
            private_name=module.name if _is_private(module.stem) else "",
        )


def _is_package(source: SourceText) -> bool:
    return source.grammar is not None and PurePosixPath(source.path).stem == source.grammar.package_file


def _declared_in(source: SourceText) -> dict[str, Declaration]:
    """Its declarations by full name. Only a package's own file exports what it imports."""
    imported = set() if _is_package(source) else source.marked("reexport")
    found: dict[str, Declaration] = {}
    for each in source.declarations:
        # `exports.Name = Name` does not replace the class or function that it exports.
        only_exports = (
            each.full_name in found and each.node in source.marked("variable") and not each.parameters
        )
        if each.node not in imported and not only_exports:
            found[each.full_name] = each
    return found


def _new_declarations(change: _Change) -> dict[str, list[tuple[SourceText, Declaration]]]:
    """What the commit declares and its tests mention, by name, each with its file."""
    found: dict[str, list[tuple[SourceText, Declaration]]] = {}
    for before, after in zip(change.before, change.after, strict=True):
        if change.test_words.isdisjoint(after.added_names):
            continue
        old, new = _declared_in(before), _declared_in(after)
        for full_name, declaration in new.items():
            if full_name in old or not _may_be_used(declaration, change.test_text):
                continue
            if _is_inherited(declaration, after, old, new):
                continue
            has_new_owner = declaration.owner and declaration.owner not in old
            if has_new_owner and declaration.kind == "parameter":  # its owner's signature has it
                continue
            is_field = declaration.node.parent in after.marked("field")
            if has_new_owner and is_field and _lists_its_fields(new.get(declaration.owner), change):
                continue
            if (
                has_new_owner
                and declaration.owner not in change.test_words
                and declaration.name in before.code
            ):
                continue  # a helper class that offers a known method, such as `write`
            found.setdefault(declaration.name, []).append((after, declaration))
    return found


def _lists_its_fields(owner: Declaration | None, change: _Change) -> bool:
    return owner is not None and not owner.parameters and owner.name in change.test_words


def _is_inherited(
    member: Declaration, source: SourceText, old: Collection[str], new: Mapping[str, Declaration]
) -> bool:
    """Whether a class had this member already, from a base class in the same file."""
    ancestors = [member.owner]
    for ancestor in ancestors:
        bases = source.spans("base", within=new[ancestor].node) if ancestor in new else ()
        ancestors += [source[base] for base in bases if source[base] not in ancestors]
    return any(f"{ancestor}.{member.name}" in old for ancestor in ancestors)


def _may_be_used(declaration: Declaration, test_text: str) -> bool:
    name = re.escape(declaration.name)
    as_keyword = rf"""\b{name}(=|: )|["']{name}["']"""
    uses = {
        "global": rf"\b{name}(?!\w)",
        "member": rf"(\.|::|def ){name}(?!\w)|\b{name}\(.*\{{|{as_keyword}",
        "parameter": as_keyword,
    }
    return not declaration.name.endswith("__") and re.search(uses[declaration.kind], test_text) is not None


def _of_declared_name(change: _Change, name: str, places: list[tuple[SourceText, Declaration]]) -> Mutation:
    facts = []
    for source, declaration in places[:_MOST_PLACES]:
        if declaration.kind == "parameter":
            facts.append(f"a parameter `{name}` of `{declaration.owner}`")
        else:
            facts.append(f"`{declaration.full_name}{source.shape_of(declaration)}` in `{source.path}`")
    is_private = all(_is_internal(declaration, source) for source, declaration in places)
    return Mutation(
        fact=", and ".join(facts),
        edits=_renamed(name.rstrip("?!="), change.after),  # as in `empty?`
        private_name=name if is_private else "",
        certain=any(
            test.is_imported(span.start) for test in change.tests for span in test.added_names.get(name, ())
        ),
    )


def _is_internal(declaration: Declaration, source: SourceText) -> bool:
    """Whether its name, its owner's or its module's says that users should not rely on it."""
    if any(source[name] == declaration.name for name in source.marked("private")):
        return True
    names = declaration.full_name.split(".")
    if declaration.kind == "global":
        names.append(PurePosixPath(source.path).stem)
    return any(map(_is_private, names))


def _of_other_names(change: _Change, apart_from: Collection[str]) -> Iterator[Mutation]:
    """Keys, options and whatever else is new without being declared."""
    added = {name for source in change.after for name in source.added_names}
    old_code = "\n".join(source.code for source in change.before)
    shared = (added & change.test_words) - _LANGUAGE_WORDS - {*apart_from}
    shared = {name for name in shared if len(name) >= _SHORTEST_WORD}

    unknown = _absent_from_base(change.commit, shared - {*NAME.findall(old_code)})
    new_keys = _keys(change.after) - _keys(change.before)
    tested_keys = {test[key] for test in change.tests for key in test.keys if test.is_added(key.start)}
    for name in sorted(unknown | (added & new_keys & tested_keys) - {*apart_from}):
        paths = [source.path for source in change.after if name in source.added_names]
        edits, control = _renamed(name, change.after), _replaced(name, change.tests)
        if name not in shared:  # as `max` or `n`, which may also be a function or a variable
            edits, control = _renamed_key(name, change.after), _renamed_key(name, change.tests)
        yield Mutation(
            fact=f"the name `{name}` in `{paths[0]}`",
            edits=edits,
            words="" if _is_private(name) else name,
            control=control,
            private_name=name if _is_private(name) else "",
            likely=False,
        )


def _renamed_key(name: str, sources: Iterable[SourceText]) -> list[Edit]:
    return [
        Edit(source.path, key, scramble(name))
        for source in sources
        for key in source.keys
        if source[key] == name and source.is_added(key.start)
    ]


def _keys(sources: Iterable[SourceText]) -> set[str]:
    return {source[key] for source in sources for key in source.keys}


def _absent_from_base(commit: Commit, names: set[str]) -> set[str]:
    """Those of `names` that no code or test of the base has."""
    if not names:
        return set()
    patterns = [part for name in names for part in ("-e", name)]
    suffixes = {PurePosixPath(path).suffix for path in commit.code}
    git = commit.git.using(GIT_LITERAL_PATHSPECS="0")
    files = [f"*{suffix}" for suffix in suffixes]
    found = git.text("grep", "-I", "-h", "-o", "-w", "-F", *patterns, commit.parent, "--", *files, ok=1)
    return names - {*NAME.findall(found)}


def _of_texts(change: _Change) -> Iterator[Mutation]:
    # A text that only moved is not new. One that is now used in a further place is.
    counts = Counter(literal.readable for source in change.after for literal in source.literals())
    counts.subtract(literal.readable for source in change.before for literal in source.literals())
    places: dict[str, list[tuple[SourceText, Literal]]] = {}
    for source in change.after:
        for literal in source.literals():
            if counts[literal.readable] > 0 and _may_be_a_new_message(literal, source):
                places.setdefault(literal.readable, []).append((source, literal))

    phrases = {pair for text in change.test_strings for pair in pairwise(_words(text))}
    whole_words = {word for text in change.test_strings if len(_words(text)) == 1 for word in _words(text)}
    old_words = set(_words("\n".join(source.text for source in change.before)))
    telling_words = whole_words | set(_words("\n".join(change.test_strings))) - old_words
    for text, literals in places.items():
        source, literal = literals[0]
        words = _words(" ".join(source[span] for span in literal.fixed))
        example = _example(literal, source, change)
        fact, given_by = f'the exact text "{text.strip()}"{example}', text.strip()
        if not phrases.isdisjoint(pairwise(words)):
            yield Mutation(fact, _scrambled(literals), words=given_by)
        elif shared := _shared_words(words, telling_words, change):
            # One word in common may be chance, as with a column in a query.
            control = [edit for word in shared for edit in _replaced_in_any_case(word, change.tests)]
            scrambled = Mutation(
                fact, _scrambled(literals, shared), words=given_by, control=control, likely=False
            )
            yield replace(scrambled, milder=_in_other_case(scrambled))
        elif not words and _is_a_tested_layout(literal, source, change):
            edits = [Edit(each.path, span, f"~{each[span]}") for each, one in literals for span in one.fixed]
            yield Mutation(f'the exact text "{text}"{example}', edits, words=text, likely=False)


def _example(literal: Literal, source: SourceText, change: _Change) -> str:
    """Where a text has several values without a name, a string of the tests that shows which goes where."""
    if literal.readable.count("<value>") < 2:
        return ""
    pieces = [source[span] for span in literal.fixed]
    for text in change.test_literals:
        if len(text) <= _LONGEST_EXAMPLE and all(piece in text for piece in pieces):
            return f', as in "{one_line(text, _LONGEST_EXAMPLE)}"'
    return ""


def _in_other_case(scrambled: Mutation) -> Mutation:
    """The same words with their capitals swapped. SQL and HTML still work, so only a comparison notices."""

    def swapped(edits: Sequence[Edit]) -> list[Edit]:
        return [edit._replace(text=scramble(edit.text).swapcase()) for edit in edits]

    return replace(scrambled, edits=swapped(scrambled.edits), control=swapped(scrambled.control))


def _is_a_tested_layout(literal: Literal, source: SourceText, change: _Change) -> bool:
    """Whether it is punctuation that joins values, such as ` | `, and a string of the tests has all of it."""
    pieces = [source[span] for span in literal.fixed]
    has_values = literal.readable != "".join(pieces) and "<" in literal.readable
    is_separator = " " in literal.readable and literal.readable != ", "
    if not "".join(pieces).strip() or not (has_values or is_separator):
        return False
    return any(all(piece in text for piece in pieces) for text in change.test_strings)


def _may_be_a_new_message(literal: Literal, source: SourceText) -> bool:
    """Whether it is on an added line, and is neither a key nor the name of a module."""
    is_added = any(source.is_added(span.start) for span in literal.fixed)
    return (
        is_added and not source.is_imported(literal.fixed[0].start) and not NAME.fullmatch(literal.readable)
    )


def _shared_words(words: list[str], telling_words: set[str], change: _Change) -> set[str]:
    """The words of a text that a test may look for: a whole string there, a new word, or its only one."""
    long_words = {word for word in words if len(word) >= _SHORTEST_WORD}
    if len(long_words) == 1:
        return long_words.intersection(_words("\n".join(change.test_strings)))
    return long_words & telling_words


def _words(text: str) -> list[str]:
    """The words of a text or of a regular expression, in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"\\[a-zA-Z]", " ", text).lower())


def _replaced_in_any_case(word: str, tests: Sequence[SourceText]) -> list[Edit]:
    spellings = {each for source in tests for each in NAME.findall(source.text) if each.lower() == word}
    return [edit for spelling in spellings for edit in _replaced(spelling, tests)]


def _scrambled(literals: list[tuple[SourceText, Literal]], only: Collection[str] = ()) -> list[Edit]:
    """Edits that change each word of these texts, or `only` some."""
    edits = []
    for source, literal in literals:
        for span in literal.fixed:
            for word in NAME.finditer(source.text, *span):
                if not only or word[0].lower() in only:
                    edits.append(Edit(source.path, Span(*word.span()), scramble(word[0])))
    return edits


def _of_errors(change: _Change, apart_from: Collection[str]) -> Iterator[Mutation]:
    """Each type of error or warning that the added lines raise, made the most general one."""
    edits: dict[str, list[Edit]] = {}
    for source in change.after:
        for span in source.spans("error"):
            name = source[span]
            if source.grammar and name in change.test_words and name not in apart_from:
                general = "Warning" if name.endswith("Warning") else source.grammar.general_error
                if general != name and source.is_added(span.start):
                    edits.setdefault(name, []).append(Edit(source.path, span, general))
    for name, own_edits in edits.items():
        kind = "a warning" if name.endswith("Warning") else "an error"
        yield Mutation(f"{kind} of the type `{name}`", own_edits, words=name, is_detail=True)
