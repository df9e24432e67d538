"""Hosts as the `network` key spells them: `example.org`, `*.example.org`, `127.0.0.1:8000`."""

import ipaddress
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

_DEFAULT_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}


@dataclass(frozen=True)
class Host:
    name: str
    port: int | None = None  # None stands for every port

    @staticmethod
    def parse(text: str) -> "Host":
        """The host of a URL, or of `name[:port]`. Raises ValueError if there is none."""
        url = urlsplit(text if "://" in text else f"//{text}")
        if not url.hostname:
            raise ValueError("it names no host")
        return Host(url.hostname.rstrip("."), url.port or _DEFAULT_PORTS.get(url.scheme))

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return f"{name}:{self.port}" if self.port else name

    @property
    def address(self) -> str:
        """The name, with `localhost` as the number that it stands for."""
        return "127.0.0.1" if self.name == "localhost" else self.name

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.address).is_loopback
        except ValueError:
            return False

    def covers(self, asked: "Host") -> bool:
        """Whether allowing this host allows `asked`."""
        if self.port not in (None, asked.port):
            return False
        if self.name.startswith("*."):
            return asked.name.endswith(self.name[1:])
        return self.address == asked.address

    def is_among(self, allowed: Iterable["Host"]) -> bool:
        return any(host.covers(self) for host in allowed)
