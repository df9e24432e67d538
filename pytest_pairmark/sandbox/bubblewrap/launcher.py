"""The first program in a seal: `launcher.py FD [ADDRESS:PORT...] -- COMMAND...`.

It listens on each address in the seal's own network, sends the sockets out through FD, and becomes the
command. So no helper stays inside for an agent to kill, and the message proves that the seal started.
Port 0 is the proxy's. This file runs without our package, and imports little in order to start quickly.
"""

import _socket
import os
import sys

PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")


def listen(address: str) -> _socket.socket:
    host, _, port = address.rpartition(":")
    listener = _socket.socket(_socket.AF_INET6 if ":" in host else _socket.AF_INET)
    listener.bind((host, int(port)))
    listener.listen(128)
    if port == "0":
        url = f"http://{host}:{listener.getsockname()[1]}"
        os.environ.update(dict.fromkeys(PROXY_VARIABLES, url))
    return listener


def main(arguments: list[str]) -> None:
    split = arguments.index("--")
    listeners = [listen(address) for address in arguments[1:split]]
    descriptors = b"".join(listener.fileno().to_bytes(4, sys.byteorder) for listener in listeners)
    outside = _socket.socket(fileno=int(arguments[0]))
    outside.sendmsg([b"started"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptors)])
    outside.close()
    # Python ignores these two, and the command would inherit that.
    signals = __import__("_signal")  # `signal` would take as long to import as Python takes to start
    signals.signal(signals.SIGPIPE, signals.SIG_DFL)
    signals.signal(signals.SIGXFSZ, signals.SIG_DFL)
    os.execv(arguments[split + 1], arguments[split + 1 :])


if __name__ == "__main__":
    main(sys.argv[1:])
