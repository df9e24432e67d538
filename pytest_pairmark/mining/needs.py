"""What a commit's tests really depend on: change each new name and text, and see whether they notice."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from .commits import Commit
from .mutations import Edit, Mutation, mutated_files, mutations

# Whether the tests pass with these files laid over the solution and the hidden tests.
Passes = Callable[[Mapping[str, bytes | None]], bool]

MOST_FACTS = 12
_MOST_RUNS = 30


@dataclass
class Needs:
    facts: list[str] = field(default_factory=list)  # each is a line for the prompt
    private_names: list[str] = field(default_factory=list)
    complete: bool = True  # False: there were too many to try or to list


def find_needs(commit: Commit, description: str, passes: Passes) -> Needs:
    """What the tests need, and `description` does not give."""
    search = _Search(commit, passes)
    every = mutations(commit)
    for mutation in every:
        if mutation.likely and not _is_given(mutation, description, search.needs.facts):
            search.among([mutation])
    unlikely = [mutation for mutation in every if not mutation.likely]
    search.among([each for each in unlikely if not _is_given(each, description, search.needs.facts)])
    return search.needs


def _is_given(mutation: Mutation, description: str, facts: list[str]) -> bool:
    if mutation.private_name:
        return False
    said = "\n".join([description, *facts])
    return bool(mutation.words and re.search(rf"(?<!\w){re.escape(mutation.words)}(?!\w)", said))


class _Search:
    def __init__(self, commit: Commit, passes: Passes) -> None:
        self.needs = Needs()
        self._commit = commit
        self._passes = passes
        self._runs = 0

    def among(self, group: Sequence[Mutation]) -> None:
        """Add those of a group that the tests need. One run clears a group in which they need none."""
        if not group:
            return
        if self._runs >= _MOST_RUNS or len(self.needs.facts) >= MOST_FACTS:
            self.needs.complete = False
            return
        if self._passes_with(group):
            return
        if len(group) > 1:
            middle = len(group) // 2
            self.among(group[:middle])
            self.among(group[middle:])
            return
        (mutation,) = group
        if not mutation.control or self._passes_with(group, mutation.control):
            self.needs.facts.append(mutation.fact)
            if mutation.private_name:
                self.needs.private_names.append(mutation.private_name)

    def _passes_with(self, group: Sequence[Mutation], control: Sequence[Edit] = ()) -> bool:
        edits = [edit for mutation in group for edit in mutation.edits]
        moves = {old: new for mutation in group for old, new in mutation.moves.items()}
        self._runs += 1
        return self._passes(mutated_files(self._commit, [*edits, *control], moves))
