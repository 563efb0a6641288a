"""Turns the bytes of a successful reply into an answer, or a fault. It does no I/O."""

from codecs import BOM_UTF8
from typing import Any

from atlas_core.messages import Completion
from atlas_core.providers.faults.errors import decode_body
from atlas_core.providers.faults.fault import Fault, ReportedFault
from atlas_core.providers.faults.report import read_report
from atlas_core.providers.http import ConnectionLostError
from atlas_core.providers.protocols.answer import Decoder
from atlas_core.providers.sse import BARE, EventParser
from atlas_core.providers.wire import Json, as_object, loads

_EVENT_STARTS = (b"data:", b"event:", b"error:", b"id:", b"retry:", b":")
_KEEP_ALIVES = (b"", b"ping", b"keepalive", b"keep-alive", b"heartbeat")
_ANSWER_KEYS = ("choices", "candidates", "promptFeedback", "content", "output", "data", "text")


def raise_if_error(body: Json) -> None:
    """Gateways answer 200 before they know, and put the failure in the body."""
    if body.get("error") or "error" in (body.get("type"), body.get("object")):
        raise ReportedFault(body)


def read_object(raw: bytes) -> Json:
    """A whole reply, which must be a JSON object that reports no error."""
    return _checked(decode_body(raw))


def _checked(body: Any) -> Json:
    if isinstance(body, list) and body and isinstance(body[0], dict):
        raise_if_error(body[0])
    if not isinstance(body, dict):
        # A page's title is worth showing; other text may be a piece of the answer.
        page = isinstance(body, str) and body.lstrip().startswith("<")
        title = read_report(body).message if page else ""
        raise Fault("malformed_response", f"The reply is no JSON object. {title}".strip())
    raise_if_error(body)
    if not any(map(body.get, _ANSWER_KEYS)):
        report = read_report(body)
        if report.messages and report.status:
            raise ReportedFault(body)
        if report.messages:
            raise Fault("malformed_response", report.message)
    return body


class AnswerReader:
    """Goes by what the body is, since servers stream when not asked to, and the reverse."""

    def __init__(self, decoder: Decoder, *, expects_events: bool) -> None:
        self.decoder = decoder
        self._expects_events = expects_events
        self._events: EventParser | None = None
        self._is_document = False
        self._buffer = bytearray()
        self._last_event = b""

    @property
    def evidence(self) -> bytes:
        """The body, or a stream's latest event."""
        return self._last_event or bytes(self._buffer)

    def feed(self, chunk: bytes) -> None:
        if self._events is None:
            self._buffer += chunk
            if self._is_document or not self._starts_events():
                return
            self._events = EventParser()
            chunk = bytes(self._buffer).removeprefix(BOM_UTF8).lstrip()
            self._buffer.clear()
        for name, data in self._events.feed(chunk):
            self._event(name, data, ended=True)

    def _starts_events(self) -> bool:
        if self._buffer.startswith(b"{"):  # Nearly every answer that is not streamed.
            self._is_document = True
            return False
        if self._buffer.isspace():
            del self._buffer[1:]  # Blank lines keep a queued request alive.
        start = self._buffer.removeprefix(BOM_UTF8).lstrip()[:8]
        if start.startswith(_EVENT_STARTS):
            return True
        if not start:
            del self._buffer[len(BOM_UTF8) :]
        if any(each.startswith(start) for each in (*_EVENT_STARTS, BOM_UTF8)):
            return False  # Too little has come to tell.
        self._is_document = not self._expects_events or start.startswith((b"{", b"[", b"<"))
        return not self._is_document

    def _event(self, name: bytes, data: bytes, *, ended: bool) -> None:
        if self.decoder.closed:
            return
        if data.startswith(b"[DONE]") or data.strip() == b"[DONE]":
            self.decoder.closed = True
            return
        try:
            body = loads(data)
        except ValueError:
            self._not_json(name, data, ended)
            return
        self._last_event = data
        if name == b"error":
            raise ReportedFault(body)
        if name == BARE and not isinstance(body, dict):
            body = body[0] if isinstance(body, list) and body else None
        body = as_object(body)
        if body.get("error"):
            self.decoder.read_usage(body)
        raise_if_error(body)
        if self.decoder.relayed:
            self.decoder.events.append(body)
        self.decoder.event(body)

    def _not_json(self, name: bytes, data: bytes, ended: bool) -> None:
        if data.strip().lower() in _KEEP_ALIVES or (name and name in _KEEP_ALIVES):
            return
        if name == BARE and not data.lstrip().startswith((b"{", b"[")):
            return  # A field that the format tells readers to ignore.
        self._last_event = data
        if name == b"error":
            raise ReportedFault(decode_body(data))
        if ended:
            raise Fault("malformed_response", "A stream event is not valid JSON.")

    def finish(self, request_id: str | None, *, cut: bool) -> Completion:
        """`cut` says that the connection broke before the body's end."""
        if self._events is not None:
            for name, data in self._events.flush():
                self._event(name, data, ended=False)
        elif cut and not self._expects_events:
            raise ConnectionLostError
        elif not cut and (self._is_document or not self._expects_events):
            self._document()
        if not self.decoder.reason:
            last = decode_body(self._last_event)
            if isinstance(last, dict) and read_report(last).messages:
                raise ReportedFault(last)  # An error in no shape that the protocol knows.
            raise Fault("stream_interrupted", "The stream ended before the answer was finished.")
        return self.decoder.completion(request_id)

    def _document(self) -> None:
        body = decode_body(bytes(self._buffer))
        if isinstance(body, list) and body and self.decoder.streams_as_list:
            for event in map(as_object, body):
                raise_if_error(event)
                self.decoder.event(event)
            return
        if isinstance(body, dict):
            self.decoder.read_usage(body)
        self.decoder.body = _checked(body)
        self.decoder.whole(self.decoder.body)
