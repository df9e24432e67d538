"""The sentences of a message that spell out the edit, where a prompt should only say what is wanted."""

import re
from pathlib import PurePosixPath

from .commits import Commit
from .parts import new_definitions, parts_of
from .source_text import NAME, SourceText

_EDIT_VERB = re.compile(
    r"(?i)\b(us(e[sd]?|ing)|replac\w+|call(s|ed|ing)?|wrap\w*|import(s|ed|ing)?|switch\w*|swap\w*"
    r"|chang(e[sd]?|ing)|pass(es|ing)?|add(s|ed|ing)?|set(s|ting)?|check(s|ing)?|guard\w*|appl(y|ies)"
    r"|delegat\w+|via|through|instead of|rather than|by \w+ing)\b"
)
_EDITS_A_FILE = re.compile(r"(?i)(add|mov|includ|extract|updat|modif|chang|import|remov)(e?[sd]?|y|ied|ing) ")
_NAMES_THE_SLIP = re.compile(
    r"(?i)\badd\w* (?:an? |the )?missing (?:import|await|return|comma|break|else)s?\b"
)
_POINTS_BACK = re.compile(r"(?:This|That|Doing so) (?!commit|change|patch|PR)")
_FIX = re.compile(r"(?i)\b(bug|hot)?fix(e[sd])?\b")
_FAULT = re.compile(r"(?i)\b(crash|leak|incorrect|wrong|broke|regression|traceback)")
# How the author of a fix turns from the fault to the cure. Verbs of behaviour, like `show`, are not here.
_CURE = re.compile(
    r"(?i)(?:(?:so|now|instead|simply|just|also|we|let's|this (?:commit|change|patch|PR)),? )*"
    r"(?:(?:use|assign|remove|skip|keep|coerce|cast|convert|wrap|replace|move|guard|check|call|pass|switch"
    r"|extract|hoist|store|compute|compare|initiali[sz]e|reset|catch|iterate|reorder|swap)s? "
    r"|the (?:fix|solution) is to |(?:fix|solve)(?:e?[sd])? (?:\w+ ){0,2}by )"
)
_WORDS_OF_A_REPORT = 20  # enough to have described the fault
_CODE = re.compile(r"`+(?P<quoted>[^`]+)`+|\w+(?:(?:\.|::)\w+)+|\w+(?=\()|\w*(?:_|[a-z][A-Z])\w+")
_OPERATOR = re.compile(r"[=<>!&|+*%]|\(.+\)|\b(is|not|or|and)\b")
_PATTERN = re.compile(r"\\[wdsb.]|\(\?")  # a sign of a regular expression
_SIGNATURE = re.compile(r"(?:\w+\.)*(\w+)\([^()]*\)")
_TOKEN = re.compile(r"\w+|\S")
_TOKENS_OF_AN_EXPRESSION = 8
_BULLET = r"[ \t]*(?:[-*+]|\d+\.) +"
# A paragraph, or an item of a list, with the line breaks that follow it.
_BLOCK = re.compile(rf"(?P<bullet>{_BULLET})?(?P<text>.+(?:\n(?!{_BULLET}).+)*)(?P<end>\n*)")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+")


class Giveaways:
    """What only somebody who has seen a commit's solution could say."""

    def __init__(self, commit: Commit) -> None:
        added, removed = [], []
        for part in parts_of(commit):
            before, after = SourceText.versions(part.file)
            removed += before.statements_in(part.old)
            added += after.statements_in(part.new)
        self._added, self._removed = "\n".join(added), "\n".join(removed)
        self._tests = "\n".join(SourceText.of(file).added_without_comments for file in commit.test_files)
        self._files = {name for path in commit.changes for name in (path, PurePosixPath(path).name)}
        literals = (each for file in commit.code_files for each in SourceText.of(file).literals())
        self._texts = "\n".join(each.readable for each in literals)
        self._sources = [PurePosixPath(path).name for path in commit.code if commit.changes[path] == "M"]

        used = {name for file in commit.code_files for name in SourceText.of(file).added_names}
        offered = {each.name for file in commit.code_files for each in new_definitions(file)}
        self._public = {name for name in offered if not name.startswith("_")}
        # The means of the solution: it starts to use them, and neither offers them nor is tested by them.
        self._means = used.intersection(NAME.findall(self._added)) - self._public
        self._means -= {*NAME.findall(self._removed), *NAME.findall(self._tests)}

    def spells_out(self, sentence: str) -> bool:
        """Whether it says to use one of the solution's means, or quotes one of its expressions."""
        if _NAMES_THE_SLIP.search(sentence):
            return True
        for found in _CODE.finditer(sentence):
            code = found["quoted"] or found[0]
            if code not in self._added:
                code = code.replace("\\\\", "\\")  # a docstring doubles its backslashes
            if code in self._files or code in self._tests or code.startswith("-"):
                continue
            is_new = code in self._added and code not in self._removed
            signature = _SIGNATURE.fullmatch(code)
            is_message = code in self._texts and not _PATTERN.search(code)
            is_interface = is_message or (signature and signature[1] in self._public)
            if is_new and _OPERATOR.search(code) and not is_interface:
                return True
            names = NAME.findall(code.partition("(")[0])
            if names and names[-1] in self._means and _EDIT_VERB.search(sentence):
                return True
        return False

    def is_copied_in(self, code: str) -> bool:
        """Whether some code has a nested call that the solution has added."""
        return bool(_nested_calls(code) & _nested_calls(self._added) - _nested_calls(self._removed))

    def _says_where(self, sentence: str) -> bool:
        """Whether it tells of an edit to one of the solution's files."""
        names_one = any(re.search(rf"\b{re.escape(name)}\b", sentence) for name in self._sources)
        return names_one and _EDITS_A_FILE.match(sentence) is not None

    def cut_from(self, text: str, subject: str = "") -> str:
        """The text without such sentences, and without the entries of a list of changes by file.

        Below the `subject` of a fix, a text that has described the fault also loses the cure.
        """
        is_fix = subject and (_FIX.search(subject) or _FAULT.search(f"{subject}\n{text}"))
        words_kept, has_just_cut = 0, False

        def is_harmless(sentence: str) -> bool:
            nonlocal words_kept, has_just_cut
            is_cure = is_fix and words_kept >= _WORDS_OF_A_REPORT and _CURE.match(sentence)
            explains_it = has_just_cut and _POINTS_BACK.match(sentence)
            has_just_cut = bool(
                is_cure or explains_it or self.spells_out(sentence) or self._says_where(sentence)
            )
            words_kept += 0 if has_just_cut else len(sentence.split())
            return not has_just_cut

        def kept(block: re.Match[str]) -> str:
            if re.split(r":| \(", block["text"])[0].strip("`") in self._files:
                return block["end"][1:]
            sentences = _SENTENCE_END.split(block["text"])
            harmless = list(filter(is_harmless, sentences))
            if harmless == sentences:
                return block[0]
            return (
                f"{block['bullet'] or ''}{' '.join(harmless)}{block['end']}" if harmless else block["end"][1:]
            )

        return _BLOCK.sub(kept, text)


def _nested_calls(code: str) -> set[str]:
    """The runs of tokens that start a call and hold another."""
    tokens = _TOKEN.findall(code)
    runs = (tokens[start : start + _TOKENS_OF_AN_EXPRESSION] for start in range(len(tokens)))
    return {" ".join(run) for run in runs if run[1:2] == ["("] and run.count("(") > 1}
