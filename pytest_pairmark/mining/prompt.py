"""A fair prompt: it says what must hold and what the tests need, and gives no solution away."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from textwrap import indent

from .commits import Commit
from .giveaways import Giveaways
from .needs import Needs
from .revisions import Revisions
from .source_text import SourceText

# GitHub sets nine dashes above co-authors. Three may be part of an example.
_TRAILER = re.compile(
    r"(?i)\s*(([\w-]+-by|change-id|pr-url|refs?|cc|reviewed-on):.*|\(cherry picked from .*"
    r"|(close|fixe?|resolve|ref)[sd]?:? +(\S*#\d+|https?://\S+)[\s,.#\d]*|-{9})\s*"
)
_POINTER = re.compile(r" ?\((?:\w+ )?#\d+\)| ?https?://\S+/(?:commits?|pull|merge_requests|compare)/\S+")
_HASH = re.compile(r"(?i)\b[0-9a-f]{7,64}\b")
_DIFF = re.compile(r"(?ms)^(diff --git |@@ -\d).*?(?=^$|\Z)")
# A subject that starts like this says how the code changed, and not what it now does.
_SAYS_HOW = re.compile(
    r"(?i)(?:(?:refactor|chore|style|perf|build)(?:\(.*?\))?!?:|(?:[\w.# ]+(?:\(.*?\))?!?: *)?"
    r"(?:refactor|re(?:work|write|structure|organi[sz]e|vert|name|implement)|simplif|clean|tidy|streamline"
    r"|extract|inline|move|split|merge|optimi[sz]e|minimi[sz]e|dedupe|improve|update|upgrade|bump|switch"
    r"|use\b|replace|address|apply|wip\b"
    r"|remove (?:\w+ )?(?:internal|unused|dead)))"
)
# An agent that is told so writes tests, and leaves the code alone.
_ASKS_FOR_TESTS = re.compile(
    r"(?i)tests?(?:\(.*?\))?!?:|(?:[\w.# ]+(?:\(.*?\))?!?: *)?(?:add|fix|updat|improv|more)\w* "
    r"(?:(?!and |with |for |to |in )[\w-]+ ){0,3}(?:unit-?)?tests?(?: cases?| coverage)?(?: for | of |\.?$)"
)
_NAMES_CODE = re.compile(r"`|\w\(|\w[_.]\w|[a-z][A-Z]|--\w")
_TELLING_LENGTH = 12  # a shorter line of code, such as `return None`, gives nothing away
_FEWEST_WORDS = 4
_ENOUGH_WORDS = 9  # to stand without a name from the code or a test's title
_MOST_LINES_A_WORD = 10  # of new code, for each word of the message
_MOST_TITLES = 15
_MOST_REVISED_LINES, _MOST_REVISED_CHARACTERS = 60, 5000


@dataclass(frozen=True)
class Prompt:
    text: str
    doubts: list[str]  # why a person should read it first


@dataclass(frozen=True)
class FixedTests:
    """What a prompt can tell of the tests that the solution makes pass."""

    titles: Sequence[str] | None = None  # of the new ones. None without per-test results
    failed: int = 0  # how many failed on the base, with a title or without
    revisions: Revisions = field(default_factory=Revisions)


def prompt_for(commit: Commit, description: str, needs: Needs, tests: FixedTests) -> Prompt:
    """`description` is the commit's message, or an agent's draft."""
    giveaways = Giveaways(commit)
    whole = _without_edits(description, commit, giveaways)
    text = _without_solution(whole, commit)
    doubts = ["lines of the solution were taken out of the prompt"] if text != whole else []
    subject = text.partition("\n")[0]
    if giveaways.spells_out(subject):
        doubts.append("the first line of the message gives the edit away")
    if _ASKS_FOR_TESTS.match(subject):
        doubts.append("the message asks for tests, though the task is to change the code")
    text = re.sub(r"\n{3,}", "\n\n", text).strip()

    behaviour = [giveaways.cut_from(_without_pointers(title, commit)) for title in tests.titles or ()]
    behaviour = [title for title in behaviour if " " in title and _without_solution(title, commit) == title]
    revised = _revised(tests.revisions, commit, giveaways)
    if tests.revisions.tests and not revised:
        doubts.append("the solution contradicts old tests, and the prompt cannot show how they change")
    shown = tests.revisions.tests if revised else 0
    untold = tests.failed - len(behaviour) - shown
    has_cases = tests.titles is not None
    vague = _why_vague(text, _added_code_lines(commit), has_cases=has_cases, has_names=needs.names_a_feature)
    if vague and not _tests_suffice(behaviour, shown, untold):
        doubts.append(f"{vague}, and the tests' titles do not say what must hold")
    if max(len(behaviour), untold) > _MOST_TITLES:
        doubts.append("the tests ask for more behaviour than the prompt lists")
    if not needs.complete:
        doubts.append("the tests may need more new names and messages than the prompt lists")
    doubts += [f"the tests need {what}, which the prompt cannot list" for what in needs.unlisted]
    if needs.private_names:
        doubts.append(f"the tests need a private name: {', '.join(needs.private_names)}")

    sections = [
        text or "Describe the change here.",
        _listing("The change is expected to provide:", needs.facts),
        _listing("This behaviour must hold:", behaviour[:_MOST_TITLES]),
        revised,
    ]
    return Prompt("\n\n".join(filter(None, sections)), doubts)


def said_by(commit: Commit, description: str) -> str:
    """What a prompt keeps of a description."""
    text = _without_edits(description, commit, Giveaways(commit))
    return _without_solution(text, commit)


def _without_edits(description: str, commit: Commit, giveaways: Giveaways) -> str:
    """The first line stays, as the rest may make no sense without it."""
    subject, line_break, body = _without_pointers(description, commit).partition("\n")
    is_draft = description != commit.message  # its imperatives are requirements, not a cure
    return subject + line_break + giveaways.cut_from(body, "" if is_draft else subject)


def _listing(heading: str, items: Sequence[str]) -> str:
    return "\n- ".join([heading, *items]) if items else ""


def _revised(revisions: Revisions, commit: Commit, giveaways: Giveaways) -> str:
    """The prompt's section on them. Empty if it would be long, or hold code of the solution."""
    diff = revisions.diff
    is_long = diff.count("\n") >= _MOST_REVISED_LINES or len(diff) > _MOST_REVISED_CHARACTERS
    new_lines = "\n".join(line for line in diff.split("\n") if line.startswith("+"))
    has_solution = _without_solution(new_lines, commit) != new_lines or giveaways.is_copied_in(new_lines)
    if not diff or is_long or has_solution:
        return ""
    return f"Existing tests will change like this, and others like them:\n\n{indent(diff, '    ')}"


def _why_vague(text: str, code_lines: int, *, has_cases: bool, has_names: bool) -> str | None:
    """Why the message may not say what is wanted. None if it does."""
    words = len(text.split())
    if words < _FEWEST_WORDS:
        return "the message is too short to say what is wanted"
    if _SAYS_HOW.match(text):
        return "the message says how the code changed"
    if has_cases and words < _ENOUGH_WORDS and not (has_names or _NAMES_CODE.search(text)):
        return "the message is one short line"
    if has_cases and code_lines > words * _MOST_LINES_A_WORD:
        return "the message is short for so much new code"
    return None


def _added_code_lines(commit: Commit) -> int:
    added = [SourceText.of(file).added_without_comments for file in commit.code_files]
    return sum(bool(line.strip()) for text in added for line in text.split("\n"))


def _tests_suffice(behaviour: list[str], shown: int, untold: int) -> bool:
    """Whether they make up for a vague message. `shown` counts the old tests whose change the prompt has.

    Either all failed tests are among those, or a title is a sentence and half of them are told of.
    """
    if any(len(title.split()) >= _FEWEST_WORDS for title in behaviour):
        return untold <= len(behaviour) + shown
    return shown > 0 and not behaviour and untold <= 0


def _without_pointers(text: str, commit: Commit) -> str:
    """The text without trailers, hashes and links by which an agent could look the change up."""

    def hide(found: re.Match[str]) -> str:
        word = found[0].lower()
        looks_like_one = re.search(r"\d", word) and re.search("[a-f]", word)
        return "(a commit)" if looks_like_one or commit.id.startswith(word) else found[0]

    rows = [_POINTER.sub("", row).rstrip() for row in text.splitlines() if not _TRAILER.fullmatch(row)]
    return _HASH.sub(hide, "\n".join(rows))


def _without_solution(text: str, commit: Commit) -> str:
    text = _DIFF.sub("", text)
    added = {line.strip() for file in commit.code_files for line in file.added_text.split("\n")}
    for line in sorted(filter(_is_telling, added), key=len, reverse=True):
        if line.rstrip(";") in text and line.rstrip(" {") not in _headings(commit):
            text = text.replace(line.rstrip(";"), "[…]")
    return text


def _headings(commit: Commit) -> set[str]:
    """The line that opens each function and class. It says what to provide, and not how."""
    headings = set()
    for source in map(SourceText.of, commit.code_files):
        for node in source.marked("function") | source.marked("class"):
            if body := node.child_by_field_name("body"):
                line_start = source.text.rfind("\n", 0, node.start_byte) + 1
                headings.add(source.text[line_start : body.start_byte].strip().partition("\n")[0].rstrip())
    return headings


def _is_telling(line: str) -> bool:
    """Whether a line is code worth hiding. Comments and docstrings often repeat the message."""
    if len(line) < _TELLING_LENGTH or line[0] in "#/*\"'":
        return False
    return re.search(r"[=(\[]|^return ", line) is not None
