"""What the scripted provider needs of a protocol, beyond its server side."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from atlas_core.providers.http import HttpRequest
from atlas_core.providers.protocols.server import ServerSide
from atlas_core.providers.protocols.writing import AnswerWriter
from atlas_core.providers.scripted.received import Received
from atlas_core.providers.scripted.steps import Fail, Pause, Raw, Say
from atlas_core.providers.wire import Json


class ScriptedApi(ABC):
    """Plays a script's steps as one protocol's provider would."""

    #: By the end of a request's path, its operation.
    routes: ClassVar[Mapping[str, Any]]
    #: Starts the id of a call that the script gives none. With None, such a call has no id.
    call_prefix: ClassVar[str | None] = "call"
    #: False where the wait after an error is in its body, and not in its headers.
    has_wait_headers: ClassVar[bool] = True

    def __init__(self, server: ServerSide) -> None:
        self.server = server

    @abstractmethod
    def error(self, fail: Fail) -> tuple[int, Json]:
        """The status and the body."""

    def signatures(self, body: Json) -> Iterator[str]:
        """The reasoning state that a request gives back, oldest first."""
        return iter(())

    def recognizes(self, request: HttpRequest) -> bool:
        """Whether a request for a list, whose path all protocols share, is clearly in this one."""
        return (self.server.client_header or "") in request.headers

    def read(self, body: Json, received: Received) -> None:
        """Fills in the view of a request. Raises `InvalidRequestError`."""
        request = self.server.reader(body).read().request
        received.messages = request.messages
        received.tools = tuple(tool.name for tool in request.tools)
        received.max_output_tokens = request.max_output_tokens
        received.signatures = tuple(self.signatures(body))

    def media(self, say: Say, received: Received) -> Raw:
        """The answer for an operation other than text."""
        return Raw(404, "Not Found")

    def voices(self) -> Json:
        """The list of voices."""
        return {"items": [{"id": "scripted", "name": "scripted"}]}

    def listing(self, models: Sequence[str]) -> Json:
        """The list of models."""
        return self.server.model_list([self.server.model_entry(m, "scripted") for m in models])

    def answer(self, say: Say, received: Received) -> Json:
        """The answer, not streamed."""
        writer = self._writer(received)
        list(self._write(say, received, writer))
        writer.finish(say.usage_for(received), truncated=say.truncated)
        return writer.whole()

    def stream(self, say: Say, received: Received) -> Iterator[bytes | Pause]:
        """Bytes to send and pauses between them. An answer that is to break off gets no end."""
        writer = self._writer(received)
        for pause in self._write(say, received, writer):
            yield from filter(None, (writer.take(), pause))
        if isinstance(say.then, Fail):
            yield from filter(None, (writer.take(), say.then.delay))
            self.fail_stream(say.then, writer)
        elif not say.then:
            writer.finish(say.usage_for(received), truncated=say.truncated)
        yield from filter(None, (writer.take(),))

    def fail_stream(self, fail: Fail, writer: AnswerWriter) -> None:
        """Writes an error in mid-stream."""
        writer.fail(*self.error(fail))

    def _writer(self, received: Received) -> AnswerWriter:
        return self.server.writer(received.json, received.model, issuer="scripted")

    def _write(self, say: Say, received: Received, writer: AnswerWriter) -> Iterator[Pause]:
        """Yields after each event that is to be sent by itself, with the pause that follows it."""
        writer.start(say.usage_for(received))
        if say.thinking or say.signature:
            writer.reasoning(say.thinking, say.signature)
        yield 0
        for index, piece in enumerate(say.pieces):
            if index and say.pace:
                yield say.pace
            if isinstance(piece, str):
                writer.text(piece)
            yield 0 if isinstance(piece, str) else piece
        for call in say.calls:
            made_up = self.call_prefix and f"{self.call_prefix}_{uuid.uuid4().hex[:24]}"
            writer.call(call.id or made_up or "", call.name)
            for half in call.halves:
                writer.arguments(half)
                yield 0
