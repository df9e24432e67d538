"""The servers on this machine that a project may be using. None is ever contacted from here."""

import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

import psutil

from ..model import Task
from ..text import decode, head
from ..workspace.template import RepoTemplate

Service = str | Path  # an entry of `network`, or a socket for `expose`

# By its usual port: the words with which a project names a server or its client, and how its socket is named.
_KNOWN = {
    5432: ("postgres|postgresql|psycopg|psycopg2|asyncpg|pg|pgx", r"\.s\.PGSQL\.5432$"),
    3306: ("mysql|mysql2|mysqlclient|pymysql|mariadb", r"mysqld?\.sock$"),
    6379: ("redis|ioredis|valkey", r"(redis|valkey)[\w-]*\.sock$"),
    27017: ("mongodb|pymongo|mongoose", r"mongodb-27017\.sock$"),
    5672: ("amqp|rabbitmq|pika", None),
    9200: ("elasticsearch|opensearch", None),
    11211: ("memcached|pymemcache", None),
}
_LOWEST_FORWARDED = 1024
_YEARS = range(1970, 2100)  # any project names some of these, and seldom means a port
_LOCAL_ADDRESSES = ("127.0.0.1", "0.0.0.0", "::", "::1")
_LEADS_OUTSIDE = re.compile(r"(?i)proxy|index|registry|mirror|docker")  # in the name of a variable
_SEARCHED_BYTES = 1 << 16


def named_services(task: Task, template: RepoTemplate) -> list[Service]:
    """What listens here, and is named by the project's files, by its carried files or by a variable."""
    ports, sockets = _listening()
    spellings = {path: _spelling(path) for path in sockets}
    named = _named(
        task, template, [*(str(port) for port in ports if port not in _YEARS), *spellings.values()]
    )
    found: list[Service] = []
    for port, address in sorted(ports.items()):
        if str(port) in named or (port in _KNOWN and template.mentions(_KNOWN[port][0])):
            found.append(f"[::1]:{port}" if address == "::1" else f"127.0.0.1:{port}")
    for path in sorted(sockets):
        clients = [words for words, name in _KNOWN.values() if name and re.search(name, path)]
        # Such a socket would let an agent out of its seal, so only the user may expose it.
        is_a_way_out = re.search(r"docker|podman|containerd|ssh|gpg|bus|systemd|tmux|X11|wayland", path)
        if not is_a_way_out and (spellings[path] in named or any(map(template.mentions, clients))):
            found.append(Path(path))
    return found


def is_well_known(service: Service) -> bool:
    """Whether it is where a database or the like usually listens."""
    if isinstance(service, str):
        return int(service.rpartition(":")[2]) in _KNOWN
    return any(name and re.search(name, str(service)) for _, name in _KNOWN.values())


def _listening() -> tuple[dict[int, str], set[str]]:
    """The address of each port that a seal could forward, and the sockets that we may use."""
    try:
        places = [each.laddr for each in psutil.net_connections("tcp") if each.status == psutil.CONN_LISTEN]
        paths = {str(each.laddr) for each in psutil.net_connections("unix")}
    except psutil.AccessDenied:  # macOS tells only root, so any of the usual ones may be there
        return dict.fromkeys(_KNOWN, "127.0.0.1"), set()
    local = sorted((at for at in places if at and at[0] in _LOCAL_ADDRESSES), key=lambda at: at[0] != "::1")
    return (
        {at[1]: at[0] for at in local if at[1] >= _LOWEST_FORWARDED},
        {path for path in paths if path.startswith("/") and _is_open(Path(path))},
    )


def _is_open(socket: Path) -> bool:
    """Whether a seal could reach it. There, not even root may enter another user's private folder."""
    if not os.access(socket, os.W_OK):
        return False
    folders = [folder.stat() for folder in socket.resolve().parents]
    return all(each.st_uid == os.getuid() or each.st_mode & (stat.S_IXGRP | stat.S_IXOTH) for each in folders)


def _spelling(socket: str) -> str:
    """How a project would name a socket. PostgreSQL's clients are given its folder."""
    return str(Path(socket).parent) if ".s.PGSQL." in socket else socket


def _named(task: Task, template: RepoTemplate, words: Iterable[str]) -> set[str]:
    patterns = [part for word in words for part in ("-e", word)]
    if not patterns:
        return set()
    search = ["grep", "--cached", "-I", "-h", "-o", "-w", "-F", *patterns, "--", ":!*lock*", ":!*.svg"]
    carried = [task.repo / path for path in task.carry]
    texts = [decode(template.git(*search, ok=1))]
    texts += [value for name, value in os.environ.items() if not _LEADS_OUTSIDE.search(name)]
    texts += [head(file, _SEARCHED_BYTES) for file in carried if file.is_file()]
    text = "\n".join(texts)
    return {word for word in patterns[1::2] if re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text)}
