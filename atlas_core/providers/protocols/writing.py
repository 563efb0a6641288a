"""What the protocols' writers of an answer share."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from atlas_core.messages import ToolForm, Usage
from atlas_core.providers.protocols.reading import GATEWAY, references_in
from atlas_core.providers.wire import Json, dumps


class AnswerWriter(ABC):
    """Writes one answer. It is told the answer piece by piece, and gives events or the whole.

    Pieces come from `text`, `reasoning`, `call` and `arguments`, or from `relay` as the events of
    a provider of this protocol. One answer may have both, as when a stream is resumed.

    Args:
        body: The client's request.
        model: The model that answers. It may be changed until the answer has ended.
        tool_forms: How the client declared the tools that are no plain functions.
        issuer: Marks the ids and signatures that the writer makes up.
    """

    keep_alive: ClassVar[bytes] = b": keep-alive\n\n"
    #: Events have a name, which is their type.
    names_events: ClassVar[bool] = True
    #: Its clients send reasoning back themselves, and `relay` passes on a provider's tool calls.
    #: Otherwise `relay` passes on only what the pieces lack, and the pieces must follow it.
    relays_content: ClassVar[bool] = True

    def __init__(
        self,
        body: Json,
        model: str,
        tool_forms: Mapping[str, ToolForm] | None = None,
        issuer: str = GATEWAY,
    ) -> None:
        self.body = body
        self.model = model
        self.tool_forms = tool_forms or {}
        self.issuer = issuer
        self.answer_id = secrets.token_hex(16)
        #: What to keep for the client's later requests, by name. Each says which model issued it.
        self.records: dict[str, Json] = {}
        #: False where only `whole` will be asked for, so that no events are made.
        self.streams = True
        self._events: list[bytes] = []

    @staticmethod
    @abstractmethod
    def error_body(status: int, code: str, message: str, param: str | None) -> Json:
        """An error in this protocol's shape."""

    @abstractmethod
    def start(self, usage: Usage | None = None) -> None:
        """Opens the answer, unless that has been done. `usage` is what is known of it by then."""

    @abstractmethod
    def text(self, piece: str) -> None:
        """Adds to the text."""

    @abstractmethod
    def reasoning(self, piece: str, signature: str | None = None) -> None:
        """Adds to the reasoning. A `signature` ends it."""

    @abstractmethod
    def call(self, call_id: str, name: str) -> None:
        """Begins a tool call."""

    @abstractmethod
    def arguments(self, piece: str) -> None:
        """Adds to the latest call's JSON or, for a free-form tool, to its text."""

    @abstractmethod
    def finish(self, usage: Usage | None, *, truncated: bool) -> None:
        """Ends the answer."""

    @abstractmethod
    def whole(self) -> Json:
        """The finished answer, for a client that asked for no stream."""

    def relay(self, events: list[Json]) -> None:
        """Passes on a provider's events. What ends the answer is held back for `finish`."""
        raise NotImplementedError

    def adopt(self, body: Json) -> Json:
        """A provider's whole answer, as the client gets it."""
        return body | {"model": self.model}

    def interrupt(self) -> None:  # noqa: B027
        """Closes the reasoning of a model that has failed. Text stays open, to be resumed."""

    def fail(self, status: int, body: Json) -> None:
        """Ends the stream with the error `body`."""
        self.send(body)

    def take(self) -> bytes:
        """The events that have been written since the last call."""
        events, self._events = self._events, []
        return b"".join(events)

    def send(self, event: Json | bytes) -> None:
        """Queues an event for `take`. Bytes go as they are."""
        if not self.streams:
            return
        if isinstance(event, bytes):
            self._events.append(event)
        elif self.names_events:
            name = "".join(str(event.get("type")).splitlines()).encode(errors="replace")
            self._events.append(b"event: %s\ndata: %s\n\n" % (name, dumps(event)))
        else:
            self._events.append(b"data: %s\n\n" % dumps(event))

    def record_references(self, value: Any) -> None:
        """Notes the files, containers and the like that the provider has made for this client."""
        self.records |= {name: {"model": self.model} for name in references_in(value)}
