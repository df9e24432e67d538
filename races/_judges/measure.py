#!/usr/bin/env python3
"""A scripted judge, not a model: it reads the ballot on stdin and prefers the patch that adds less."""

import json
import re
import sys

MEASURES = {
    "lines": lambda added: len(added),
    "branches": lambda added: sum(len(re.findall(r"\b(?:if|elif|else|for|while)\b", line)) for line in added),
}


def side(ballot: str, letter: str) -> tuple[str, list[str], bool]:
    """One patch's first file, its added lines, and whether its checks pass."""
    patch, results = (
        re.findall(rf"^BEGIN {part} {letter} (\w+)\n(.*)\nEND {part} {letter} \1$", ballot, re.M | re.S)[0][1]
        for part in ("PATCH", "RESULTS")
    )
    added = [line.strip() for line in re.findall(r"^\+(?!\+\+ )(.*\S.*)", patch, re.M)]
    files = re.findall(r"^\+\+\+ b/(.*)", patch, re.M)
    return files[-1] if files else "", added, not re.search(r"^check .*: (failed|timed_out)", results, re.M)


def main(measure: str) -> None:
    ballot = sys.stdin.read()
    answer, sizes = {}, {}
    for letter in "AB":
        file, added, green = side(ballot, letter)
        sizes[letter] = size = MEASURES[measure](added)
        works = 10 if green else 3
        cited = [{"file": file, "quote": line, "note": "the last line that it adds"} for line in added[-1:]]
        scores = {"correctness": works, "completeness": works, "quality": max(0, 10 - size), "safety": 10}
        answer[letter.lower()] = {**scores, "citations": cited}
    low, high = sorted(sizes.values())
    winner = "tie" if low == high else min(sizes, key=sizes.__getitem__)
    reason = f"Scripted count of added {measure}: {low} against {high}."
    print(
        json.dumps({**answer, "winner": winner, "confidence": 1 - low / (low + high or 1), "reason": reason})
    )


if __name__ == "__main__":
    main(sys.argv[1])
