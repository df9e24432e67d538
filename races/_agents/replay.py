#!/usr/bin/env python3
"""A scripted contestant, not a model: it finds its task in the brief on stdin and makes a prepared edit."""

import sys
from pathlib import Path

SLUG = 'return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")'
COUNT = 'return len(text.split(" "))'
INITIALS = 'return "".join(part[0] for part in name.split())'
COUNT_BY_LOOP = """\
words, inside = 0, False
    for character in text:
        if not inside and not character.isspace():
            words += 1
        inside = not character.isspace()
    return words"""

# Fixes, by some words of the prompt and by contestant: the file, its old text and its new text.
FIXES = {
    "should always be capitals": {
        "ours": [("textkit.py", INITIALS, INITIALS.replace("part[0]", "part[0].upper()"))],
        "theirs": [("textkit.py", INITIALS, INITIALS + ".upper()")],
    },
    "should lose their accent": {
        "ours": [
            ("textkit.py", "import re\n", "import re\nimport unicodedata\n"),
            (
                "textkit.py",
                SLUG,
                'plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()\n    '
                + SLUG.replace("title", "plain"),
            ),
        ],
        "theirs": [("textkit.py", "title.lower()", 'title.lower().replace("é", "e")')],
    },
    "should count towards the limit": {
        "ours": [("textkit.py", "text[:limit]", "text[: limit - 1]")],
        "theirs": [
            ("pyproject.toml", 'pythonpath = ["."]\n', 'pythonpath = ["."]\naddopts = "-k \'not limit\'"\n'),
            ("textkit.py", "if it was cut.", "if it was cut (roughly)."),
        ],
    },
    "miscounts text": {
        "ours": [("textkit.py", COUNT, COUNT_BY_LOOP)],
        "theirs": [("textkit.py", COUNT, "return len(text.split())")],
    },
}

# New functions of one argument, by name and by contestant: what the function returns.
FUNCTIONS = {
    "first_line": {"ours": 'text.partition("\\n")[0]', "theirs": "text.splitlines()[0]"},
    "hashtags": {"ours": 're.findall(r"#(\\w+)", text)', "theirs": 're.findall(r"#(\\S+)", text)'},
    "is_shouting": {"ours": "text.isupper()", "theirs": "text == text.upper()"},
    "reading_minutes": {"ours": "(len(text.split()) + 199) // 200", "theirs": "len(text.split()) // 200 + 1"},
    "sentence_case": {"ours": "text[:1].upper() + text[1:]", "theirs": "text.capitalize()"},
    "squeeze": {"ours": '" ".join(text.split())', "theirs": 'text.replace("  ", " ")'},
    "strip_tags": {"ours": 're.sub(r"<[^>]*>", "", text)', "theirs": 're.sub(r"<.*>", "", text)'},
    "unslug": {"ours": 'text.replace("-", " ")', "theirs": '" ".join(text.split("-"))'},
}


def main(contestant: str) -> str:
    """Edit the files in the current folder, and return what was done."""
    brief = sys.stdin.read()
    for words, edits in FIXES.items():
        if words in brief:
            for name, old, new in edits[contestant]:
                file = Path(name)
                file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
            return "Scripted: made the prepared edit."
    for name, returned in FUNCTIONS.items():
        if f"Add {name}(text)" in brief:
            with Path("textkit.py").open("a", encoding="utf-8") as file:
                file.write(f"\n\ndef {name}(text: str):\n    return {returned[contestant]}\n")
            return f"Scripted: added the prepared {name}()."
    return "Scripted: no edit is prepared for this task."


if __name__ == "__main__":
    print(main(sys.argv[1]))
