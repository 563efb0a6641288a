"""One request and its response, on plain ASGI."""

import asyncio
import re
from collections.abc import Coroutine, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

import orjson
from starlette.types import Receive, Scope, Send

from atlas_core.common import limits
from atlas_core.events import Attempt, new_id
from atlas_core.gateway.http_errors import HttpError
from atlas_core.providers.protocols.server import ServerSide
from atlas_core.providers.protocols.writing import AnswerWriter
from atlas_core.providers.wire import dumps

BODY_BYTES = 32 * limits.MIB
BODY_SECONDS = 60
#: Objects and lists in a body. Each is read on the loop that all calls share.
BODY_PARTS = 200_000
CALLS_IN_FLIGHT = 1024
#: The bodies of all calls in flight together.
BYTES_IN_FLIGHT = 512 * limits.MIB

# A body up to this size is cheaper to parse first and count afterwards.
_SMALL_BYTES = limits.MIB
# OpenAI's and Anthropic's packages send their timeout in seconds: the longest wait for more bytes.
_TIMEOUT_HEADERS = ("x-stainless-read-timeout", "x-stainless-timeout")
_SECONDS = re.compile(r"[0-9]{1,6}(?:\.[0-9]{1,20})?")
_NO_QUOTE_OR_OPENING = bytes(set(range(256)) - set(b'"{['))
_STRING = re.compile(b'"[^"]*"')
_EVENT_STREAM = (
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
)


class Refusal(Exception):
    """The gateway itself turns the request down."""

    #: The requests that had been sent to providers by then.
    attempts: Sequence[Attempt] = ()

    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        passing = status in (429, 503)
        self.answer = HttpError(status, code, message, param, 1 if passing else None, passing)


class Load:
    """The calls in flight, and the bytes of their bodies."""

    calls = 0
    bytes = 0


class ClientExchange:
    """Reads one request within the gateway's limits, and sends its response."""

    #: Set once a stream has begun. An error can then only be one of its events.
    writer: AnswerWriter | None = None

    def __init__(
        self, scope: Scope, receive: Receive, send: Send, load: Load, server: ServerSide
    ) -> None:
        self.headers = {k.decode("latin-1"): v.decode("latin-1") for k, v in scope["headers"]}
        #: Below /v1, with no final slash.
        self.path: str = scope["path"].rstrip("/").removeprefix("/v1")
        #: The protocol whose shapes the client expects.
        self.server = server
        self.request_id = new_id()
        self._receive = receive
        self._send = send
        self._load = load
        self._held = 0

    @property
    def patience(self) -> float | None:
        """The seconds of silence after which the client will leave, if it has said."""
        for name in _TIMEOUT_HEADERS:
            if _SECONDS.fullmatch(value := self.headers.get(name, "")) and float(value):
                return float(value)
        return None

    @contextmanager
    def counted(self) -> Iterator[None]:
        """Counts the block as a call in flight, with the body that it reads."""
        load = self._load
        if load.calls >= CALLS_IN_FLIGHT:
            raise _busy(f"{CALLS_IN_FLIGHT:,} calls")
        load.calls += 1
        try:
            yield
        finally:
            load.calls -= 1
            load.bytes -= self._held

    async def read_body(self) -> bytes:
        """Raises `Refusal` past a limit."""
        try:
            async with asyncio.timeout(BODY_SECONDS):
                return await self._read()
        except TimeoutError:
            raise Refusal(408, "timeout", f"The body took over {BODY_SECONDS} seconds.") from None

    async def read_json(self) -> dict[str, Any]:
        """The body as a JSON object. Raises `Refusal` for anything else, or past a limit."""
        content = await self.read_body()
        if len(content) > _SMALL_BYTES and _has_too_many_parts(content):
            raise _too_many_parts()
        try:
            body = orjson.loads(content)
        except orjson.JSONDecodeError as error:
            raise Refusal(400, "invalid_json", f"The body is not JSON: {error}.") from None
        if not isinstance(body, dict):
            raise Refusal(400, "invalid_json", "The body must be a JSON object.")
        sizes = limits.level_sizes(body)
        if sum(sizes) > BODY_PARTS:
            raise _too_many_parts()
        if len(sizes) > limits.NESTING:
            message = f"The body's nesting is over the limit of {limits.NESTING} levels."
            raise Refusal(400, "invalid_json", message)
        return body

    async def while_connected(self, work: Coroutine[Any, Any, None]) -> None:
        """Cancels `work` if the client goes away. The body must have been read."""
        task = asyncio.current_task()
        assert task

        async def cancel_when_gone() -> None:
            await self._receive()
            task.cancel()

        watcher = asyncio.create_task(cancel_when_gone())
        try:
            await work
        except asyncio.CancelledError:
            if not watcher.done() or task.uncancel():
                raise
        finally:
            watcher.cancel()

    async def send_json(self, status: int, body: object, headers: Mapping[str, str]) -> None:
        """Sends the whole response, as JSON."""
        await self.send_content(status, dumps(body), "application/json", headers)

    async def send_content(
        self, status: int, content: bytes, media_type: str, headers: Mapping[str, str]
    ) -> None:
        """Sends the whole response, of any type."""
        length = (b"content-length", b"%d" % len(content))
        await self._start(status, headers, (b"content-type", media_type.encode()), length)
        await self._send({"type": "http.response.body", "body": content})

    async def start_stream(self, writer: AnswerWriter, headers: Mapping[str, str]) -> None:
        """Sends the status of a stream whose events `writer` makes."""
        self.writer = writer
        await self._start(200, headers, *_EVENT_STREAM)

    async def send_events(self, events: bytes, *, last: bool = False) -> None:
        """Sends the next bytes of a stream."""
        await self._send({"type": "http.response.body", "body": events, "more_body": not last})

    async def send_error(self, error: HttpError, attempts: Sequence[Attempt] = ()) -> None:
        """Sends an error in the client's own shape, as a response or as a stream's last event."""
        body = self.server.writer.error_body(error.status, error.code, error.message, error.param)
        if self.writer:
            self.writer.take()  # What had not gone out yet must not seem to finish the answer.
            self.writer.fail(error.status, body)
            await self.send_events(self.writer.take(), last=True)
        else:
            headers = {**error.headers, "x-atlas-attempts": str(len(attempts))}
            costs = [attempt.cost for attempt in attempts if attempt.cost is not None]
            if costs and len(costs) == len(attempts):
                headers["x-atlas-cost"] = dollars(sum(costs, Decimal(0)))
            await self.send_json(error.status, body, headers)

    async def _start(
        self, status: int, headers: Mapping[str, str], *fixed: tuple[bytes, bytes]
    ) -> None:
        named = {**headers, "x-request-id": self.request_id, "request-id": self.request_id}
        encoded = [*fixed, *((name.encode(), value.encode()) for name, value in named.items())]
        await self._send({"type": "http.response.start", "status": status, "headers": encoded})

    async def _read(self) -> bytes:
        _check_size(int(self.headers.get("content-length", 0)))
        load, chunks = self._load, []
        while True:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise Refusal(400, "invalid_json", "The body was cut off.")
            chunks.append(message.get("body", b""))
            self._held += len(chunks[-1])
            load.bytes += len(chunks[-1])
            _check_size(self._held)
            if load.bytes > BYTES_IN_FLIGHT:
                raise _busy(f"{BYTES_IN_FLIGHT // limits.MIB} MiB of requests")
            if not message.get("more_body"):
                return b"".join(chunks)


def dollars(cost: Decimal) -> str:
    """A cost as `x-atlas-cost` gives it: a plain decimal number, with no exponent."""
    return f"{cost.normalize():f}"


def _check_size(size: int) -> None:
    if size > BODY_BYTES:
        message = f"The body is over the limit of {BODY_BYTES // limits.MIB} MiB. Send less."
        raise Refusal(413, "request_too_large", message)


def _has_too_many_parts(content: bytes) -> bool:
    """Counts opening brackets outside strings, since a parsed object takes far more memory."""
    if content.count(b"{") + content.count(b"[") <= BODY_PARTS:
        return False
    unescaped = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    outline = unescaped.translate(None, _NO_QUOTE_OR_OPENING).replace(b'""', b"")
    # A bracket now stands between any two strings, so more strings than this settle it too.
    return len(_STRING.sub(b"", outline, count=BODY_PARTS + 1)) > BODY_PARTS


def _too_many_parts() -> Refusal:
    message = f"The body has over {BODY_PARTS:,} objects and lists. Send fewer messages."
    return Refusal(413, "request_too_large", message)


def _busy(limit: str) -> Refusal:
    return Refusal(429, "gateway_busy", f"The gateway is at its limit of {limit} in flight.")
