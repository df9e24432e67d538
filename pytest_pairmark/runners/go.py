"""`go test`."""

import re
from pathlib import PurePosixPath

from .protocol import Selection
from .shell import quoted, without_paths

_TAKES_A_PATH = r"--?(coverprofile|coverpkg|exec|modfile|o|run|skip|tags)"
_TEST_FUNCTION = re.compile(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(")


class GoTest:
    name = "go test"
    command = re.compile(r"(?<!\S)(\S*/)?go test(?!\S)")
    suffixes: tuple[str, ...] = (".go",)

    def select(self, words: list[str], selection: Selection) -> str:
        if not selection.files:
            return " ".join(words)
        functions = []
        for file in selection.files:
            source = (selection.read(file) or b"").decode(errors="replace")
            names = selection.names.get(file) or _TEST_FUNCTION.findall(source) or [".*"]
            functions += [re.split(r"[/\[]", name)[0] for name in names]
        packages = sorted({f"./{PurePosixPath(file).parent}" for file in selection.files})
        only = quoted("-run", f"^({'|'.join(dict.fromkeys(functions))})$", *packages)
        return " ".join([*words[:2], *without_paths(words[2:], _TAKES_A_PATH), *only])
