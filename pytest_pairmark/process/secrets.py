"""Recognising secrets: in a variable by its name or its value's shape, and in the text of a file."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from json import loads

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# These match a name's words, in capitals and joined by `_`.
_SECRET_NAME = re.compile(
    r"(SECRETS?|PASSWORDS?|PASSWD|PASSPHRASE|TOKEN|CREDENTIALS?|(API|ACCESS|PRIVATE)_?KEYS?)(_|$)"
    r"|(^|_)(KEY|PASS|PAT|AUTH|AUTH_CONFIG|AUTH_IDENT|AUTHORIZATION|COOKIE|CREDS|JWT|SALT|WEBHOOK(_URL)?)$"
    r"|_(PWD|PW)$|^(SSHPASS|BW_SESSION|OP_SESSION_.*)$"
)
_HARMLESS_NAME = re.compile(
    r"_(FILE|PATH|DIR|SOCK|NAME|TYPE|STORE|BACKEND|PROVIDER|HELPER|COMMAND|CMD|ARN|ENDPOINT|URI|ENV|ENV_VAR"
    r"|LIMIT|LENGTH|SIZE|COUNT|BUDGET|TTL|MS|SECONDS|MINUTES|DAYS|TIMEOUT|LIFETIME|EXPIRY|ALGORITHM)$"
    r"|TOKEN_URL$|^MAX_|(^|_)(PUBLIC|PUBLISHABLE|CACHE|SORT|PARTITION|GIT_CONFIG)_KEY$"
)
# Bundler names a login after its host, as in BUNDLE_GEMS__EXAMPLE__COM.
_HOST_LOGIN = re.compile(r"BUNDLE_(?!(BUILD|LOCAL|MIRROR)__|GEM__[A-Z]+$)\w+__\w+")
_SWITCH = re.compile(r"true|false|yes|no|on|off|none|null|\d{0,3}", re.IGNORECASE)
_KNOWN_KEY = re.compile(
    r"(?<![\w/-])(?:"
    r"(?:sk-|[sr]k_live_|[sr]k_test_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|pypi-|dop_v1_"
    r"|shpat_|hvs\.|ya29\.)(?=[\w.-]*[\dA-Z])[\w.-]{16,}"
    r"|(?:npm_|hf_|gsk_|xai-|r8_|pplx-)[A-Za-z0-9]{30,}"
    r"|AIza[\w-]{30,}|A[KS]IA[A-Z0-9]{16}|SG\.[\w-]{16,}\.[\w-]{16,}|AGE-SECRET-KEY-\w+"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})"
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END|\Z)", re.DOTALL)
_URL_LOGIN = re.compile(r"""://[^\s/:@"']*:([^\s/"']+)@""")
# The one group of each is a secret.
_CONTEXTS = (
    re.compile(r"https?://(\w{20,})@"),
    re.compile(r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})"),
    re.compile(r"(?i)\b(?:Bearer|Authorization: Basic) (?=\S*[\d=_-])([\w.~+/=-]{12,})"),
    re.compile(r"(?i)[?&](?:sig|signature|key|password|(?:access_)?token|api_?key|secret)=([^\s&\"']{6,})"),
    re.compile(r"--(?:api-key|token|password|secret) +([^\s\"'$-][^\s\"']{5,})"),
    re.compile(r"\blogin\s+\S+\s+password\s+(\S+)"),  # .netrc
)
_ASSIGNMENT = re.compile(
    r"""(?<![\w.*-])(?P<name>[\w.-]{1,80})(?:["']\]?[ \t]*[:=]|(?:: \w+)?[ \t]*=|:[ \t])[ \t]*"""
    r"""(?=(?P<value>"(?:\\.|[^"\\])*"|'[^'\n]*'|[^\s"']\S{0,2000}))"""
)
_REFERENCE = re.compile(r"\$[{(].*|\$[A-Z_]+|\{.*|\[.*|<.*>|[A-Z]+(_[A-Z]+)+")
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z_-]{1,11}|\d{1,7}|.{1,5}")
_SHORTEST_LINE = 16


class InContext(str):
    """A short password in its context, such as `DB_PASSWORD=postgres`. Its parts are no secret."""


@lru_cache(maxsize=1024)
def holds_secret(name: str, value: str) -> bool:
    """Whether a variable holds a secret, by its name or by its value's shape."""
    return _is_named_secret(name, value) or bool(secrets_in_text(value))


def secrets_in_variable(name: str, value: str) -> set[str]:
    """The texts to mask for a variable."""
    found = secrets_in_text(value)
    if _is_named_secret(name, value):
        found |= _to_mask(value, context=f"{name}={value}")
    return found


def secrets_in_text(text: str, *, is_code: bool = False) -> set[str]:
    """The texts to mask for a file of settings in any format. In code, only what is in quotes is a value."""
    found = set(_KNOWN_KEY.findall(text))
    for body in _PRIVATE_KEY.findall(text):
        found.update(re.findall(r"[A-Za-z0-9+/=_-]{16,}", body.replace("\\n", "\n")) or [body.strip()])
    for login in _URL_LOGIN.finditer(text):
        if not _REFERENCE.fullmatch(login[1]):
            found |= _to_mask(login[1], context=login[0].removeprefix("://"))
    for pattern in _CONTEXTS:
        for match in pattern.finditer(text):
            found |= _to_mask(match[1], context=match[0])
    for match in _ASSIGNMENT.finditer(text):
        written = match["value"]
        is_quoted = written[0] in "\"'"
        if (is_code and not is_quoted) or not _is_secret_name(match["name"]):
            continue
        for value in {_unquoted(written)} if is_quoted else {written, re.split(r"[;,]", written)[0]}:
            if _is_named_secret(match["name"], value) and not _REFERENCE.fullmatch(value):
                found |= _to_mask(value, context=match[0] + written)
    return found - {""}


def _is_named_secret(name: str, value: str) -> bool:
    return _is_secret_name(name) and not (_SWITCH.fullmatch(value.strip()) or _is_path(value))


def _is_secret_name(name: str) -> bool:
    if _HOST_LOGIN.fullmatch(name):
        return True
    words = "_".join(_WORD.findall(name)).upper()
    return bool(_SECRET_NAME.search(words)) and not _HARMLESS_NAME.search(words)


def _is_path(value: str) -> bool:
    """A path says where a secret is, and is none itself. A key in base64 may start with a slash too."""
    if value.startswith(("~/", "./", "../")):
        return True
    return value.startswith("/") and os.path.lexists("/".join(value.split("/")[:2]))


def _to_mask(secret: str, *, context: str) -> set[str]:
    """A password such as `postgres` is masked only in its `context`, as it is also a word in the code."""
    lines = [line.strip() for line in secret.strip().splitlines()]
    if len(lines) > 1:
        return {line for line in lines if len(line) >= _SHORTEST_LINE and not line.startswith("-----")}
    return {InContext(context.strip()) if _PLAIN_WORD.fullmatch(line) else line for line in lines}


def _unquoted(written: str) -> str:
    with suppress(ValueError):
        return str(loads(written))
    return written[1:-1]
