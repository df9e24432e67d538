"""A seal's only way to the network: an HTTP proxy for the allowed hosts, and forwarded local ports.

A back end makes the listening sockets where its seal can reach them. They are served from here, so every
connection to another host is one that this process opens.
"""

import base64
import selectors
import socket
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import SplitResult, unquote, urlsplit

from .hosts import Host

_FIRST_UNPRIVILEGED_PORT = 1024
_MOST_CONNECTIONS = 128
_LONGEST_HEAD = 64 << 10
_CHUNK = 64 << 10
_PATIENCE = 30
_PROXIES = ("http_proxy", "https_proxy", "all_proxy")  # the user's own may hold a password
_HOP_HEADERS = (b"connection:", b"proxy-connection:", b"proxy-authorization:")


class Gateway:
    def __init__(
        self, allowed: Sequence[Host], env: Mapping[str, str], refused: Callable[[Host], None]
    ) -> None:
        """`env` is the user's, and may name a proxy of their own. `refused` hears of each refusal."""
        self._allowed = allowed
        self._env = env
        self._refused = refused
        self._room = threading.Semaphore(_MOST_CONNECTIONS)
        self._open: set[socket.socket] = set()
        self._forwarded = {(host.address, host.port): host for host in allowed if _can_forward(host)}

    @property
    def local_ports(self) -> list[int]:
        """The allowed ports of this machine that are reached without the proxy."""
        return [port for _, port in self._forwarded if port]

    def addresses(self) -> list[str]:
        """What the launcher listens on. The proxy comes last, so that its free port is no forwarded one."""
        return [*(f"{address}:{port}" for address, port in self._forwarded), "127.0.0.1:0"]

    def environment(self) -> dict[str, str]:
        """The user's environment for the seal. The back end adds the proxy's address."""
        env = {name: value for name, value in self._env.items() if name.lower() not in _PROXIES}
        # The agent's own servers are in the seal, so local addresses bypass the proxy where they can.
        needs_proxy = any(host.is_loopback and not _can_forward(host) for host in self._allowed)
        direct = "" if needs_proxy else "localhost,127.0.0.1,::1"
        return env | {"NO_PROXY": direct, "no_proxy": direct, "NODE_USE_ENV_PROXY": "1"}

    def serve(
        self, proxy: socket.socket, *, forwarding: Sequence[socket.socket] = (), until: socket.socket
    ) -> None:
        """Serve until `until` is closed at its other end. `forwarding` is in the order of `addresses`."""
        with selectors.DefaultSelector() as selector:
            selector.register(until, selectors.EVENT_READ)
            selector.register(proxy, selectors.EVENT_READ, (proxy, None))
            for listener, host in zip(forwarding, self._forwarded.values(), strict=False):
                selector.register(listener, selectors.EVENT_READ, (listener, host))
            while True:
                ready = [key for key, _ in selector.select()]
                if any(key.fileobj is until for key in ready):
                    break
                for key in ready:
                    self._accept(*key.data)
        for connection in self._open.copy():
            _hang_up(connection, socket.SHUT_RDWR)

    def _accept(self, listener: socket.socket, forward_to: Host | None) -> None:
        with suppress(OSError):
            client, _ = listener.accept()
            if self._room.acquire(blocking=False):
                threading.Thread(target=self._handle, args=(client, forward_to), daemon=True).start()
            else:
                client.close()

    def _handle(self, client: socket.socket, forward_to: Host | None) -> None:
        try:
            with suppress(OSError), self._held(client):
                if forward_to is None:
                    self._proxy(client)
                else:
                    with self._held(_connect(forward_to)) as server:
                        _relay(client, server)
        finally:
            self._room.release()

    def _proxy(self, client: socket.socket) -> None:
        try:
            head, body = _read_head(client)
            request, *headers = head.split(b"\r\n")
            method, target, version = request.decode("ascii").split(" ")
            host = Host.parse(target)
            if host.port is None:
                raise ValueError("it names no port")
        except ValueError:
            _answer(client, "400 Bad Request", "This is the proxy of a pairmark seal.")
            return
        if not host.is_among(self._allowed):
            self._refused(host)
            _answer(client, "403 Forbidden", f"This task is sealed: {host} cannot be reached.")
            return

        tunnel = method == "CONNECT"
        upstream = self._upstream(host, tunnel)
        with ExitStack() as stack:
            try:
                next_hop = Host.parse(upstream.geturl()) if upstream else host
                server = stack.enter_context(self._held(_connect(next_hop)))
            except (OSError, ValueError) as error:
                _answer(client, "502 Bad Gateway", f"No connection to {host}: {error}")
                return
            if tunnel and not upstream:
                client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            else:
                first = f"{method} {_next_target(target, host, tunnel, upstream)} {version}"
                server.sendall(_head(first, headers, tunnel, upstream))
            server.sendall(body)
            _relay(client, server)

    def _upstream(self, host: Host, tunnel: bool) -> SplitResult | None:
        """The user's own proxy, if the way to `host` leads through one."""
        url = self._variable("https_proxy" if tunnel else "http_proxy") or self._variable("all_proxy")
        if not url or host.is_loopback:
            return None
        for entry in self._variable("no_proxy").split(","):
            name = entry.strip().lower()
            domain = name.lstrip("*.")
            if name == "*" or domain in (host.name, str(host)) or host.name.endswith(f".{domain}"):
                return None
        return urlsplit(url if "://" in url else f"http://{url}")

    def _variable(self, name: str) -> str:
        return self._env.get(name) or self._env.get(name.upper(), "")

    @contextmanager
    def _held(self, connection: socket.socket) -> Iterator[socket.socket]:
        """Close a connection after use, or with the seal."""
        self._open.add(connection)
        try:
            with connection:
                yield connection
        finally:
            self._open.discard(connection)


def _can_forward(host: Host) -> bool:
    return host.is_loopback and (host.port or 0) >= _FIRST_UNPRIVILEGED_PORT


def _connect(host: Host) -> socket.socket:
    server = socket.create_connection((host.name, host.port or 0), timeout=_PATIENCE)
    server.settimeout(None)  # a model may think for minutes
    return server


def _read_head(client: socket.socket) -> tuple[bytes, bytes]:
    """A request's head, and what has arrived after it."""
    received = b""
    while b"\r\n\r\n" not in received:
        chunk = client.recv(_CHUNK)
        if not chunk or len(received) > _LONGEST_HEAD:
            raise ValueError("it is no HTTP request")
        received += chunk
    head, _, body = received.partition(b"\r\n\r\n")
    return head, body


def _next_target(target: str, host: Host, tunnel: bool, upstream: SplitResult | None) -> str:
    """The request's target for the next hop, built from the host that was checked."""
    if tunnel:
        return str(host)
    url = urlsplit(target)
    path = url._replace(scheme="", netloc="", path=url.path or "/").geturl()
    return f"http://{host}{path}" if upstream else path


def _head(first: str, headers: list[bytes], tunnel: bool, upstream: SplitResult | None) -> bytes:
    lines = [first.encode()]
    lines += [header for header in headers if not header.lower().startswith(_HOP_HEADERS)]
    if not tunnel:
        lines.append(b"Connection: close")  # a second request could be for another host
    if upstream and upstream.username:
        login = f"{unquote(upstream.username)}:{unquote(upstream.password or '')}"
        lines.append(b"Proxy-Authorization: Basic " + base64.b64encode(login.encode()))
    return b"\r\n".join(lines) + b"\r\n\r\n"


def _answer(client: socket.socket, status: str, text: str) -> None:
    body = f"{text}\n".encode()
    head = f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    client.sendall(head.encode() + body)


def _relay(client: socket.socket, server: socket.socket) -> None:
    """Copy both ways until both sides have finished."""
    upward = threading.Thread(target=_copy, args=(client, server), daemon=True)
    upward.start()
    _copy(server, client)
    upward.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(_CHUNK):
            target.sendall(chunk)
    _hang_up(target, socket.SHUT_WR)


def _hang_up(connection: socket.socket, how: int) -> None:
    with suppress(OSError):
        connection.shutdown(how)
