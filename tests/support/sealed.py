"""What tests of sealing share."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from sample import unless_missing

from pytest_pairmark.sandbox import backend


def need_a_sandbox():
    if not backend().works:
        unless_missing(f"sealing does not work here: {backend().cause}")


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
