"""The live page: a server on 127.0.0.1 that streams a run's events and ends on its report."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from threading import Condition, Thread
from typing import Any

from ...model import Event
from ...text import plain
from ..templating import template
from .backlog import FEED_EVENTS, Backlog

HANDOVER_SECONDS = 5  # how long pages get to fetch the report
HEARTBEAT_SECONDS = 1  # a closed page is only noticed by writing to it
_HEARTBEAT = ":\n\n"  # a comment, in a stream of server-sent events
_BANNER_PLACE = b"<!-- live -->"


class LivePage:
    def __init__(self, races: list[tuple[str, str]]) -> None:
        listed = [(plain(race_id), plain(name)) for race_id, name in races]
        self._page = template("live.html").render(races=listed, feed_events=FEED_EVENTS).encode()
        self._report: bytes | None = None
        self._backlog = Backlog()
        self._changed = Condition()
        self._ended = False
        self._watching = 0  # pages that are connected, or were sent to the report and have yet to fetch it
        self._token = secrets.token_urlsafe(16)
        # Not HTTPServer, which looks its own name up in the DNS as it starts.
        self._server = ThreadingTCPServer(("127.0.0.1", 0), partial(_Handler, self))
        self._server.daemon_threads = True
        self._port = self._server.server_address[1]
        self.url = f"http://127.0.0.1:{self._port}/{self._token}/"
        Thread(target=self._server.serve_forever, args=[0.05], name="pairmark-live", daemon=True).start()

    def publish(self, event: Event) -> None:
        with self._changed:
            self._backlog.add(event)
            self._changed.notify_all()

    def show_score(self, text: str) -> None:
        with self._changed:
            self._backlog.set_score(text)
            self._changed.notify_all()

    def finish(self, report: Path | None) -> None:
        """Send the open pages to the report, and wait a little for them to fetch it."""
        with self._changed:
            if report and self._watching and not self._ended:
                with suppress(OSError):
                    banner = template("saved.html").render(path=str(report.absolute())).encode()
                    self._report = report.read_bytes().replace(_BANNER_PLACE, banner, 1)
            self._ended = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._watching <= 0, HANDOVER_SECONDS)

    def close(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request: "_Handler") -> None:
        token, _, name = request.path.removeprefix("/").partition("/")
        # The Host check stops another site from reaching us by pointing its own name at 127.0.0.1.
        ours = request.headers["Host"] in (f"127.0.0.1:{self._port}", f"localhost:{self._port}")
        if not (ours and secrets.compare_digest(token.encode(), self._token.encode())):
            request.send_error(HTTPStatus.FORBIDDEN, explain="Open the address that pytest printed")
        elif name == "":
            request.send_page(self._page)
        elif name == "events":
            self._stream(request)
        elif name == "report" and self._report:
            request.send_page(self._report)
            self._count_watchers(-1)
        else:
            request.send_error(HTTPStatus.NOT_FOUND)

    def _stream(self, request: "_Handler") -> None:
        self._count_watchers(+1)
        sent_to_report = False
        try:
            request.begin("text/event-stream")
            for chunk in self._chunks():
                request.wfile.write(chunk.encode())
            next_page = "report" if self._report else "none"
            request.wfile.write(f"event: end\ndata: {next_page}\n\n".encode())
            sent_to_report = self._report is not None
        finally:
            if not sent_to_report:
                self._count_watchers(-1)

    def _chunks(self) -> Iterator[str]:
        """All that is known, then each change until the run ends."""
        seen, ended = 0, False
        while not ended:
            with self._changed:
                if seen == self._backlog.last and not self._ended:
                    self._changed.wait(HEARTBEAT_SECONDS)
                entries = self._backlog.since(seen)
                seen = self._backlog.last
                ended = self._ended
            yield "".join(f"data: {entry}\n\n" for entry in entries) or _HEARTBEAT

    def _count_watchers(self, change: int) -> None:
        with self._changed:
            self._watching += change
            self._changed.notify_all()


class _Handler(BaseHTTPRequestHandler):
    timeout = 30

    def __init__(self, page: LivePage, *connection: Any) -> None:
        self._page = page
        # A page may be closed at any moment.
        with suppress(OSError):
            super().__init__(*connection)

    def do_GET(self) -> None:
        self._page._answer(self)

    def begin(self, content_type: str, length: int | None = None) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Referrer-Policy", "no-referrer")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("X-Frame-Options", "DENY")
        self.end_headers()

    def send_page(self, page: bytes) -> None:
        self.begin("text/html", len(page))
        self.wfile.write(page)

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to pytest."""
