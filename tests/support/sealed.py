"""What tests of sealing share."""

import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from sample import unless_missing

from pytest_pairmark.sandbox import backend

BACKENDS = ["bubblewrap", "nono"] if sys.platform == "linux" else ["nono"]
BROKEN_BWRAP = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n"


def need_a_sandbox():
    if not backend().works:
        unless_missing(f"sealing does not work here: {backend().cause}")


def break_bubblewrap(programs):
    """Put a bwrap on PATH that fails as it does on Ubuntu 24.04."""
    (programs / "bwrap").write_text(BROKEN_BWRAP)
    (programs / "bwrap").chmod(0o755)


@pytest.fixture(params=BACKENDS)
def each_backend(request, programs):
    """Runs the test under each back end of this system, and gives its name."""
    if request.param != "bubblewrap":
        break_bubblewrap(programs)
    need_a_sandbox()
    if backend().name != request.param:
        unless_missing(f"{request.param} does not work here")
    return request.param


def under(*names):
    """A mark for a test of what only these back ends do."""
    return pytest.mark.parametrize(
        "each_backend", [name for name in BACKENDS if name in names], indirect=True
    )


@contextmanager
def serving(text):
    """A server on 127.0.0.1 that answers every request with `text`. It keeps each in `.requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append((self.requestline, dict(self.headers)))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(text.encode())

        do_CONNECT = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
