"""Looking up what a judge quotes."""

import re
from collections.abc import Callable

from ..model import Citation, Scores
from ..text import clip

_MOST_CITATIONS = 20
_LONGEST = 1000


def verified(scores: Scores, patch: str, read_base: Callable[[str], bytes | None]) -> Scores:
    """Mark each citation as found in the patch, in the cited file of the base, or nowhere."""
    old_side, new_side = (re.sub(rf"(?m)^{sign}.*\n|^[-+ ]", "", patch) for sign in (r"\+", "-"))
    in_patch = [_squeezed(text) for text in (patch, old_side, new_side)]

    def look_up(citation: Citation) -> Citation:
        quote = _squeezed(citation.quote)
        file = re.sub(r"^\./|:\d+(-\d+)?$", "", citation.file)
        if quote and any(quote in text for text in in_patch):
            found = "patch"
        elif quote and quote in _squeezed((read_base(file) or b"").decode(errors="replace")):
            found = "base"
        else:
            found = "nowhere"
        shortened = {key: clip(getattr(citation, key), _LONGEST) for key in ("file", "quote", "note")}
        return citation.but(found=found, **shortened)

    return scores.but(citations=[look_up(citation) for citation in scores.citations[:_MOST_CITATIONS]])


def _squeezed(text: str) -> str:
    return " ".join(text.split())
