"""The templates, set up so that whatever they print stays text."""

from base64 import b64encode
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from shlex import quote

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined, Template
from jinja2.bccache import Bucket
from markupsafe import Markup

from .. import __version__, text
from ..model import label
from . import run_words, turnout, words
from .html import fit, plots

_FOLDER = Path(__file__).with_name("templates")


def template(name: str) -> Template:
    return _environment().get_template(name)


class _Compiled(FileSystemBytecodeCache):
    """Compiling takes longer than a small race. It is kept beside Python's bytecode, if there is any."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        finalize=_harmless,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # folding constants takes longer than it saves
        bytecode_cache=_Compiled(str(_FOLDER.with_name("__pycache__")), f"%s.{__version__}.jinja"),
    )
    filters = (text.clip, text.count, text.duration, text.money, text.one_line, text.plural, text.some)
    environment.filters |= {function.__name__: function for function in filters}
    environment.filters |= {"percent": words.percent, "shell": quote}
    environment.globals |= {"fit": fit, "plots": plots, "run_words": run_words, "words": words}
    environment.globals |= {"label": label, "asset": _asset, "policy": _policy, "turnout": turnout}
    return environment


def _harmless(value: object) -> object:
    """A value that is about to be printed, without control characters. Our own markup passes as it is."""
    return text.plain(value) if type(value) is str else value


def _asset(name: str) -> Markup:
    return Markup((_FOLDER / name).read_text(encoding="utf-8"))


def _policy(script: str) -> str:
    """A content security policy under which a page runs that one script and requests nothing."""
    digest = b64encode(sha256(_asset(script).encode()).digest()).decode()
    return (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
