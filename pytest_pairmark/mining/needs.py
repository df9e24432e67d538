"""What a commit's tests depend on: change each new name, text and value, and see whether they notice."""

import math
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from .bounds import tested_bounds
from .commits import Commit
from .mocks import mocked_calls
from .mutations import Edit, Mutation, mutated_files, mutations
from .values import value_mutations

# Whether the tests pass with these files laid over the solution and the hidden tests.
Passes = Callable[[Mapping[str, bytes | None]], bool]

MOST_FACTS = 12
_MOST_RUNS = 30
_WRITTEN_AS_CODE = re.compile(r"""`[^`\n]+`|"\w+"|'\w+'|--\w+""")


@dataclass
class Needs:
    facts: list[str] = field(default_factory=list)  # each is a line for the prompt
    private_names: list[str] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)  # what cannot be said without the solution's code
    complete: bool = True  # False: there were too many to try or to list
    names_a_feature: bool = False  # a fact does, which can make up for a short message


def find_needs(commit: Commit, description: str, passes: Passes, seconds: float = math.inf) -> Needs:
    """What the tests need, and `description` does not give. No run of them starts after `seconds`."""
    search = _Search(commit, passes, time.monotonic() + seconds)
    every = [*mutations(commit), *value_mutations(commit), *tested_bounds(commit), *mocked_calls(commit)]
    for mutation in every:
        if mutation.likely and not _is_given(mutation, description, search.needs.facts):
            search.among([mutation], is_noticed=mutation.certain)
    unlikely = [mutation for mutation in every if not mutation.likely]
    search.among([each for each in unlikely if not _is_given(each, description, search.needs.facts)])
    return search.needs


def _is_given(mutation: Mutation, description: str, facts: list[str]) -> bool:
    if mutation.private_name:
        return False
    said = "\n".join([description, *facts])
    if re.fullmatch("[A-Za-z][a-z]*", mutation.words):  # in a sentence, nobody would take it for a name
        said = " ".join(_WRITTEN_AS_CODE.findall(said))
    whole = rf"(?<!\w)(?<!\d\.){re.escape(mutation.words)}(?![./]?\w)"
    return bool(mutation.words and re.search(whole, said))


class _Search:
    def __init__(self, commit: Commit, passes: Passes, deadline: float) -> None:
        self.needs = Needs()
        self._commit = commit
        self._passes = passes
        self._deadline = deadline
        self._runs = 0

    def among(self, group: Sequence[Mutation], *, is_noticed: bool = False) -> bool:
        """Add those of a group that the tests need. One run clears a group in which they notice none.

        Return whether it was cleared. `is_noticed` spares that run where the answer is known.
        """
        if not group:
            return True
        is_late = not is_noticed and time.monotonic() > self._deadline
        if is_late or self._runs >= _MOST_RUNS or len(self.needs.facts) >= MOST_FACTS:
            self.needs.complete = False
            return False
        if not is_noticed and self._passes_with(group):
            return True
        if len(group) == 1:
            self._add_if_chosen(group[0])
        else:
            middle = len(group) // 2
            self.among(group[middle:], is_noticed=self.among(group[:middle]))
        return False

    def _add_if_chosen(self, mutation: Mutation) -> None:
        """Add one that the tests notice, unless its edits have only broken the solution."""
        if mutation.control and not self._passes_with([mutation], mutation.control):
            self.among([mutation.milder] if mutation.milder else [])
            return
        (self.needs.facts if mutation.can_be_listed else self.needs.unlisted).append(mutation.fact)
        self.needs.names_a_feature |= mutation.can_be_listed and not mutation.is_detail
        if mutation.private_name:
            self.needs.private_names.append(mutation.private_name)

    def _passes_with(self, group: Sequence[Mutation], control: Sequence[Edit] = ()) -> bool:
        edits = [edit for mutation in group for edit in mutation.edits]
        moves = {old: new for mutation in group for old, new in mutation.moves.items()}
        self._runs += 1
        return self._passes(mutated_files(self._commit, [*edits, *control], moves))
