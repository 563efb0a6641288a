"""Reads a connection into a buffer that is used again.

Otherwise asyncio, and uvloop under TLS, allocate 256 KiB for each read and shrink it. That
fragments glibc's heap, and the process grows with every request.
"""

import asyncio
from typing import cast

# More than TLS decrypts at once: one read of 256 KiB, and the rest of a record.
_BUFFER_BYTES = 512 * 1024


class ReadBuffer:
    """A buffer that the connections of one loop can share."""

    def __init__(self) -> None:
        self._buffer = memoryview(bytearray(_BUFFER_BYTES))

    def attach(self, transport: asyncio.Transport | None) -> bool:
        """Have an open transport read into a shared buffer. True if it did so already."""
        if transport is None or transport.is_closing():
            return False
        was_attached = isinstance(transport.get_protocol(), _BufferedProtocol)
        if not was_attached:
            transport.set_protocol(_BufferedProtocol(transport, self._buffer))
        return was_attached


class _BufferedProtocol(asyncio.BufferedProtocol):
    """Wraps the protocol that `transport` has now."""

    def __init__(self, transport: asyncio.Transport, buffer: memoryview) -> None:
        self._protocol = cast(asyncio.Protocol, transport.get_protocol())
        self._buffer = buffer
        # While the protocol is paused, TLS must not read ahead: on reaching the connection's end,
        # uvloop drops what it has not handed over yet.
        if hasattr(transport, "set_read_buffer_limits"):
            transport.set_read_buffer_limits(high=1)

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._protocol.data_received(self._buffer[:nbytes].tobytes())

    def eof_received(self) -> bool | None:
        return self._protocol.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        self._protocol.connection_lost(exc)

    def pause_writing(self) -> None:
        self._protocol.pause_writing()

    def resume_writing(self) -> None:
        self._protocol.resume_writing()
