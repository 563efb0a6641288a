"""The socket that a server listens on."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from atlas_core.errors import SettingsError

BACKLOG = 2048


def listen(host: str, port: int) -> socket.socket:
    """A socket that has the port to itself. Raises SettingsError."""
    with _explained(host, port):
        return socket.create_server((host, port), family=_family(host), backlog=BACKLOG)


def bind_shared(host: str, port: int) -> socket.socket:
    """One of several sockets on a port. Once it listens, Linux gives it a share of the connections.

    Raises SettingsError.
    """
    with _explained(host, port), socket.socket(_family(host)) as bound:
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        if bound.family == socket.AF_INET6:
            bound.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
        bound.bind((host, port))
        return bound.dup()


def _family(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET


@contextmanager
def _explained(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        raise SettingsError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host."
        ) from None
