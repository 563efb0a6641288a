"""aiohttp's connection pool, extended to tell how far a failed request had got.

This is the only module that uses names from aiohttp's submodules.
"""

import socket
import time
from typing import Any

import aiohttp

from atlas_core.common import forks
from atlas_core.providers.buffered_reads import ReadBuffer
from atlas_core.providers.http import ConnectionLostError

#: What aiohttp raises when a connection fails, or carries something other than HTTP.
NETWORK_ERRORS = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)
# A stale connection is reset within one round trip. After a longer wait the provider has probably
# been working on the request, and sending it again unseen could be billed twice.
_STALE_RESET_SECONDS = 1.0


def is_decoding_error(error: BaseException) -> bool:
    """Whether reading a body failed because it cannot be decompressed."""
    return isinstance(error.__cause__, aiohttp.http_exceptions.ContentEncodingError)


def _open_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    """A forked child closes its copy, or the provider would not see the parent leave a stream."""
    opened = socket.socket(*address[:3])
    forks.in_child(opened, socket.socket.close)
    return opened


class StaleConnectionError(ConnectionLostError):
    """A connection from the pool had been dropped by the other side while it was idle."""


class TrackingConnector(aiohttp.TCPConnector):
    """A pool with no limit. With `reuse` false, each request gets a new connection."""

    def __init__(self, *, reuse: bool) -> None:
        super().__init__(limit=0, force_close=not reuse, socket_factory=_open_socket)
        self._buffer = ReadBuffer()
        #: For each request that has a connection: since when, and whether it is a reused one.
        self._connected: dict[aiohttp.ClientRequest, tuple[float, bool]] = {}

    async def connect(
        self, req: aiohttp.ClientRequest, *args: Any, **kwargs: Any
    ) -> aiohttp.connector.Connection:
        connection = await super().connect(req, *args, **kwargs)
        reused = self._buffer.attach(connection.transport)
        self._connected[req] = (time.monotonic(), reused)
        return connection

    async def middleware(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """Raises `ConnectionLostError` where the request may have reached the server.

        That also keeps aiohttp from repeating a GET by itself.
        """
        try:
            return await send(request)
        except NETWORK_ERRORS as error:
            if request not in self._connected:
                raise
            since, reused = self._connected[request]
            dropped = isinstance(error, aiohttp.ClientConnectionError | ConnectionError)
            # The parser's own message would quote the address and what was received.
            garbled = isinstance(error, aiohttp.ClientResponseError)
            message = (
                "The reply is not HTTP." if garbled else "The connection closed with no reply."
            )
            if reused and dropped and time.monotonic() - since < _STALE_RESET_SECONDS:
                raise StaleConnectionError(message) from error
            raise ConnectionLostError(message) from error
        finally:
            self._connected.pop(request, None)
