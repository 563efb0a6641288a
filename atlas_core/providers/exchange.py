"""One HTTP request to a provider, and the one place where its failures become Atlas's errors."""

import asyncio
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

import httpx

from atlas_core.common.limits import MIB, REPLY_BYTES
from atlas_core.common.redaction import mask
from atlas_core.errors import InvalidRequestError, ProviderError
from atlas_core.messages import Completion, RateLimitStatus, Usage
from atlas_core.providers.auth import AUTH_SCHEMES, AuthScheme, NoNetwork
from atlas_core.providers.endpoint import Endpoint
from atlas_core.providers.faults.classify import classify
from atlas_core.providers.faults.errors import KEPT_BYTES, ErrorMaker, decode_body, request_id
from atlas_core.providers.faults.fault import Fault, ReportedFault
from atlas_core.providers.http import ConnectionLostError, HttpRequest, HttpResponse, Transport
from atlas_core.providers.protocols.answer import Decoder
from atlas_core.providers.protocols.base import WireProtocol
from atlas_core.providers.rate_limits import read_rate_limits
from atlas_core.providers.reader import AnswerReader
from atlas_core.providers.wire import Json, dumps, fix_surrogates, map_strings

T = TypeVar("T")

# How long a stream may stay silent once its answer is whole: for its usage to come, and after
# its last event for the body's end, which lets the connection be used again.
_WAIT_FOR_USAGE = 1.5
_WAIT_FOR_END = 0.25


class ProviderExchange:
    """Sends one provider's requests, and reads their replies."""

    def __init__(self, endpoint: Endpoint, protocol: WireProtocol, transport: Transport) -> None:
        self._base_url = endpoint.base_url
        self._query = endpoint.query
        self._secrets = endpoint.secrets
        self._cloud = endpoint.cloud
        self._transport = transport
        is_real = not isinstance(transport, NoNetwork)
        self._problem = endpoint.problem if is_real else None
        scheme = endpoint.sign_in or endpoint.preset.auth.get(protocol.name, protocol.auth)
        needed = is_real or not endpoint.sign_in
        self._auth = AUTH_SCHEMES[scheme](endpoint) if needed else AuthScheme()
        self.errors = ErrorMaker(endpoint.name, endpoint.secrets, self._auth.secrets)
        self._headers = {"user-agent": "atlas", "accept-encoding": "gzip"}
        self._headers |= {**protocol.headers, **self._auth.headers, **endpoint.headers}

    def request(
        self,
        path: str,
        connect_timeout: float | None,
        body: Json | None = None,
        upload: tuple[str, bytes, str] | None = None,
    ) -> HttpRequest:
        """A GET, a POST of `body` as JSON, or a POST of it as a form beside a file."""
        if self._query:
            path += f"{'&' if '?' in path else '?'}{self._query}"
        try:
            url = _encoded(self._base_url + path)
        except (httpx.InvalidURL, ValueError) as error:
            raise self.errors.without_reply("connection", f"base_url: {error}", None) from None
        headers = self._headers.copy()
        if body is None:
            return HttpRequest("GET", url, headers, b"", connect_timeout)
        if upload:
            headers["content-type"], content = _form(body, upload)
        else:
            headers["content-type"], content = "application/json", _json(body)
        return HttpRequest("POST", url, headers, content, connect_timeout)

    async def answer(
        self, request: HttpRequest, model: str, decoder: Decoder, *, streamed: bool
    ) -> Completion:
        response = await self._send(request, model)
        headers = response.headers
        decoder.server = headers.get("server", "")
        expects_events = "event-stream" in headers.get("content-type", "")
        reader = AnswerReader(decoder, expects_events=expects_events)
        try:
            cut = await _read_answer(response, reader, streamed)
            answer = reader.finish(self._request_id(headers), cut=cut)
            status = read_rate_limits(headers)
            return replace(answer, rate_limits=status) if status else answer
        except (Fault, ReportedFault) as fault:
            error = self._error(fault, model, request, response, reader.evidence, decoder.usage)
        finally:
            response.close()
        raise error

    async def fetch(
        self, request: HttpRequest, model: str | None, read: Callable[[bytes, str], T]
    ) -> tuple[T, str | None, RateLimitStatus | None]:
        """What `read` makes of the whole body and its media type, and what the headers say."""
        response = await self._send(request, model)
        body = bytearray()
        try:
            if await _read_all(response, body.extend):
                raise ConnectionLostError
            headers = response.headers
            media_type = headers.get("content-type", "").partition(";")[0].strip()
            content = read(bytes(body), media_type.lower())
            return content, self._request_id(headers), read_rate_limits(headers)
        except (Fault, ReportedFault) as fault:
            error = self._error(fault, model, request, response, bytes(body[:KEPT_BYTES]), None)
        finally:
            response.close()
        raise error

    async def sign_in(self) -> None:
        """Raises the error that a request would, if there are no credentials. It sends nothing."""
        await self._authorize(self.request("/", None), None)

    async def _authorize(self, request: HttpRequest, model: str | None) -> None:
        if self._problem:
            raise self.errors.without_reply("auth", self._problem, model)
        try:
            await self._auth.authorize(request)
        except Fault as fault:
            raise self.errors.without_reply(fault.kind, fault.message, model) from None

    async def _send(self, request: HttpRequest, model: str | None) -> HttpResponse:
        """A response whose status is a success, with its body still to be read."""
        await self._authorize(request, model)
        try:
            response = await self._transport.send(request)
        except Fault as fault:
            error = self.errors.without_reply(fault.kind, fault.message, model, fault.code)
        else:
            if 200 <= response.status < 300:
                return self._cloud.response(response) if self._cloud else response
            error = await self._refusal(model, request, response)
        # Not within the handler, since the fault's causes hold the request with its key.
        raise error

    async def _refusal(
        self, model: str | None, request: HttpRequest, response: HttpResponse
    ) -> ProviderError:
        body = bytearray()
        try:
            await _read_all(response, body.extend, KEPT_BYTES)
        except Fault:
            pass  # The status still says what happened.
        finally:
            response.close()
        raw = bytes(body)
        if response.status >= 400:
            said = _error_body(raw)
            said = self._cloud.error_body(response.headers, said) if self._cloud else said
            fault = classify(response.status, response.headers, said, request)
            if fault.kind == "auth":
                self._auth.rejected()
        else:
            place = re.split("[?#;]", response.headers.get("location", "another address"))[0]
            message = f"It redirects to {place}, which Atlas does not follow. Check base_url."
            fault = Fault("malformed_response", message, should_retry=False)
        return self.errors.from_reply(fault, model, request, response, raw, None)

    def _error(
        self,
        fault: Fault | ReportedFault,
        model: str | None,
        request: HttpRequest,
        response: HttpResponse,
        raw: bytes,
        usage: Usage | None,
    ) -> ProviderError:
        if isinstance(fault, ReportedFault):
            fault = classify(response.status, response.headers, fault.body, request)
        if fault.kind == "connection":
            return self.errors.without_reply(fault.kind, fault.message, model, code="cut")
        return self.errors.from_reply(fault, model, request, response, raw, usage)

    def _request_id(self, headers: Mapping[str, str]) -> str | None:
        found = request_id(headers)
        return found and mask(fix_surrogates(found), self._secrets)


@lru_cache(maxsize=1024)
def _encoded(url: str) -> str:
    return str(httpx.URL(url))


def _json(body: Json) -> bytes:
    try:
        return dumps(body)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidRequestError(f"The request cannot be written as JSON: {error}") from None


def _form(fields: Json, file: tuple[str, bytes, str]) -> tuple[str, bytes]:
    """The media type and the content of a multipart form."""
    form = httpx.Request("POST", "", data=map_strings(fields, fix_surrogates), files={"file": file})
    return form.headers["content-type"], form.read()


def _error_body(raw: bytes) -> object:
    """Some servers frame even a refusal as the stream that was asked for."""
    if raw.startswith((b"data:", b"event:")):
        raw = raw.partition(b"data:")[2].strip().partition(b"\n")[0]
    return decode_body(raw)


async def _read_answer(response: HttpResponse, reader: AnswerReader, streamed: bool) -> bool:
    """Whether the connection broke. A server that lingers after its answer is not waited for."""
    if not streamed:
        return await _read_all(response, reader.feed)
    decoder, now = reader.decoder, asyncio.get_running_loop().time
    closed, last_event = False, b""

    def feed(chunk: bytes) -> None:
        nonlocal closed, last_event
        if closed:
            return
        reader.feed(chunk)
        closed = decoder.closed
        # Keep-alives earn no more patience.
        if closed or (decoder.reason and reader.evidence != last_event):
            last_event = reader.evidence
            patience.reschedule(now() + (_WAIT_FOR_END if closed else _WAIT_FOR_USAGE))

    try:
        async with asyncio.timeout(None) as patience:
            return await _read_all(response, feed)
    except TimeoutError:
        if not patience.expired():
            raise
        return False


async def _read_all(
    response: HttpResponse, feed: Callable[[bytes], object], limit: int = REPLY_BYTES
) -> bool:
    """Whether the connection broke before the body's end."""
    size = 0
    while True:
        try:
            chunk = await response.read()
        except ConnectionLostError:
            return True
        if not chunk:
            return False
        size += len(chunk)
        if size > limit:
            raise Fault("malformed_response", f"The reply is over the limit of {limit // MIB} MiB.")
        feed(chunk)
