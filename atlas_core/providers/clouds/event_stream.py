"""Reads AWS's binary event stream, in which Bedrock wraps the events of a streamed answer.

A frame is its length, its headers' length, a checksum of those two, the headers, the payload, and
a checksum of all that.
"""

import struct
import zlib
from collections.abc import Iterator

from atlas_core.common.limits import MIB
from atlas_core.providers.faults.fault import Fault
from atlas_core.providers.http import HttpResponse
from atlas_core.providers.wire import as_bytes, dig, dumps, loads

MEDIA_TYPE = "application/vnd.amazon.eventstream"

_PRELUDE = struct.Struct(">III")
_CHECKSUM_BYTES = 4
_FRAME_BYTES = 16 * MIB
#: By a header's type, the size of its value. Types 6 and 7 state their own.
_VALUE_BYTES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
#: What each exception in mid-stream would have been as a status. The others are the server's.
_STATUSES = {
    "validationException": 400,
    "modelTimeoutException": 408,
    "throttlingException": 429,
    "serviceUnavailableException": 503,
}


class FrameParser:
    """Splits bytes into frames, however they arrive."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, chunk: bytes) -> Iterator[tuple[dict[str, str], bytes]]:
        """The text headers and the payload of each frame that is now whole.

        Raises:
            Fault: A length or a checksum is wrong.
        """
        buffer = self._buffer
        buffer += chunk
        while len(buffer) >= _PRELUDE.size:
            length, header_length, checksum = _PRELUDE.unpack_from(buffer)
            start, end = _PRELUDE.size + header_length, length - _CHECKSUM_BYTES
            if zlib.crc32(buffer[:8]) != checksum or not start <= end < _FRAME_BYTES:
                raise _damaged()
            if len(buffer) < length:
                return
            frame = bytes(buffer[:length])
            del buffer[:length]
            if zlib.crc32(frame[:end]) != int.from_bytes(frame[end:]):
                raise _damaged()
            yield _text_headers(frame[_PRELUDE.size : start]), frame[start:end]


def _text_headers(raw: bytes) -> dict[str, str]:
    headers, at = {}, 0
    try:
        while at < len(raw):
            type_at = at + 1 + raw[at]
            name, kind, at = raw[at + 1 : type_at].decode(), raw[type_at], type_at + 1
            if kind in (6, 7):
                start, at = at + 2, at + 2 + int.from_bytes(raw[at : at + 2])
                if kind == 7:
                    headers[name] = raw[start:at].decode()
            else:
                at += _VALUE_BYTES[kind]
    except (LookupError, ValueError):
        raise _damaged() from None
    return headers


class AsServerSentEvents(HttpResponse):
    """The model's own events, and Bedrock's exceptions as error events."""

    def __init__(self, framed: HttpResponse) -> None:
        headers = {name.lower(): value for name, value in framed.headers.items()}
        super().__init__(framed.status, headers | {"content-type": "text/event-stream"})
        self._framed = framed
        self._parser = FrameParser()
        self._frames = self._parser.feed(b"")

    async def read(self) -> bytes:
        while (frame := next(self._frames, None)) is None:
            if not (chunk := await self._framed.read()):
                return b""
            self._frames = self._parser.feed(chunk)
        return _event(*frame)

    def close(self) -> None:
        self._framed.close()


def _damaged() -> Fault:
    return Fault("malformed_response", "A frame of the event stream is damaged.")


def _event(headers: dict[str, str], payload: bytes) -> bytes:
    try:
        body = loads(payload or b"{}")
    except ValueError:
        raise _damaged() from None
    if headers.get(":message-type") in ("exception", "error"):
        name = headers.get(":exception-type") or headers.get(":error-code", "")
        message = headers.get(":error-message") or dig(body, "message") or dig(body, "Message")
        error = {"type": name, "status": _STATUSES.get(name, 500), "message": message}
        return b"event: error\ndata: %s\n\n" % dumps({"error": error})
    if headers.get(":event-type") != "chunk":
        return b":\n\n"
    if not (data := as_bytes(dig(body, "bytes"))):
        raise _damaged()
    return b"data: %s\n\n" % b" ".join(data.splitlines())
