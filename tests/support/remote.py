"""A worker that pytest reaches over a socket, as it would one on another machine."""

import subprocess
import sys
from contextlib import contextmanager

_SERVER = """
from execnet.gateway_base import get_execmodel
from execnet.script import socketserver
socketserver.execmodel = model = get_execmodel("thread")
listener = socketserver.bind_and_listen("127.0.0.1:0", model)
print("port", listener.getsockname()[1], flush=True)
socketserver.startserver(listener, loop=False)
"""


@contextmanager
def socket_worker(clone):
    """Start one in a clone of the repo, and give the option that leads pytest to it."""
    command = [sys.executable, "-c", _SERVER]
    with subprocess.Popen(command, cwd=clone, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = next(line for line in server.stdout if line.startswith("port")).split()[1]
            yield f"--tx=socket=127.0.0.1:{port}//chdir={clone}"
        finally:
            server.kill()
