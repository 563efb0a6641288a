"""What the gateway keeps of earlier answers, and how it completes a client's history with that.

- A client that cannot send a model's reasoning back gets tool calls whose ids name the kept turn.
- A client that can, sends it to any model. The gateway knows which one issued it.
- What lies in a provider's account, such as a file, works only for the key that made it.
"""

import hashlib
import json
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from atlas_core.calls.prompts import refuse
from atlas_core.messages import Message, Part, ReasoningPart, Request, ToolCall
from atlas_core.providers.protocols.reading import GATEWAY, ClientRequest, RequestReader
from atlas_core.providers.wire import Json, dumps, loads
from atlas_core.records.keys import GatewayKey
from atlas_core.records.message_format import message_from_json, parts_from_layout, to_json
from atlas_core.services.client_state import ClientState

# The turn's name and the call's place in it, within the 40 characters that OpenAI allows.
_CALL_ID = re.compile(r"(call_[0-9a-f]{24})_\d+")
_MOST_TURNS = 2_000
_NOT_OWN = "points at something in the provider's account that this key has not made"


def new_turn_name() -> str:
    """A turn's calls get the ids NAME_0, NAME_1 and so on."""
    return f"call_{secrets.token_hex(12)}"


class ClientHistory:
    """Stores and restores the reasoning state of one gateway key's conversations.

    While the database is down, a conversation goes on without that state.
    """

    def __init__(self, state: ClientState, key: GatewayKey) -> None:
        self._state = state
        self._key = key

    async def keep(self, records: Mapping[str, Json], turn: str | None, message: Message) -> None:
        """Keeps a writer's `records`, and the answer if its calls were named after `turn`."""
        texts = {_short(name): dumps(record).decode() for name, record in records.items()}
        if turn and message.tool_calls and any(part.state for part in message.parts):
            texts[turn] = json.dumps(message, default=to_json)
        if texts:
            await self._state.put(self._key, texts)

    async def lookup(self, names: Iterable[str]) -> dict[str, Json]:
        """The records that are kept under these names."""
        wanted = {_short(name): name for name in names}
        found = await self._state.get(self._key, wanted)
        return {wanted[short]: loads(text.encode()) for short, text in found.items()}

    async def restore(self, client: ClientRequest, reader: type[RequestReader]) -> Request:
        """The request, with the reasoning state of its turns and the model that issued each.

        Raises:
            InvalidRequestError: It points at what another key, or nobody, has made.
        """
        request, native = client.request, client.request.native
        assert native
        if len(client.references) > _MOST_TURNS:
            refuse(next(iter(client.references.values())), "points at too many stored things")
        turns = [message for message in request.messages if message.role == "assistant"]
        names = list(_state_names(turns, reader))
        kept_turns = list(filter(None, map(_name_of, turns)))[-_MOST_TURNS:]
        if not (client.references or names or kept_turns):
            return request
        records = await self.lookup([*client.references, *names[-_MOST_TURNS:]])
        for name, path in client.references.items():
            if name not in records:
                refuse(path, _NOT_OWN)
        messages = request.messages
        if names:
            messages = tuple(_with_issuers(message, reader, records) for message in messages)
            native = replace(native, parsed=replace(native.parsed, messages=messages))
        if kept := await self._state.get(self._key, kept_turns):
            messages = tuple(_with_kept_turns(messages, kept))
        return replace(request, messages=messages, native=native)


def _short(name: str) -> str:
    """A digest of the name, which may be a signature of many kilobytes."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()


def _state_names(turns: Iterable[Message], reader: type[RequestReader]) -> Iterator[str]:
    for turn in turns:
        for part in turn.parts:
            state = part.state
            unknown = state and state.model is None and isinstance(part, ReasoningPart)
            if unknown and state and (name := reader.state_name(state.data)):
                yield name


def _with_issuers(
    message: Message, reader: type[RequestReader], records: Mapping[str, Json]
) -> Message:
    """`message`, with its state marked with the model that issued it. Only that model gets it."""
    if message.role != "assistant":
        return message
    parts: list[Part] = []
    issuer = None
    for part in message.parts:
        if isinstance(part, ReasoningPart) and part.state:
            record = records.get(reader.state_name(part.state.data) or "", {})
            unknown = GATEWAY if reader.is_reference(part.state.data) else None
            issuer = part.state.model or record.get("model", unknown)
        if issuer and part.state and part.state.model is None:
            part = replace(part, state=replace(part.state, model=issuer))
        parts.append(part)
    return Message("assistant", parts=parts)


def _name_of(message: Message) -> str | None:
    """The kept turn that `message` is, if the client has left its calls as they were."""
    match = _CALL_ID.fullmatch(message.tool_calls[0].id) if message.tool_calls else None
    if match and all(c.id == f"{match[1]}_{n}" for n, c in enumerate(message.tool_calls)):
        return match[1]
    return None


def _with_kept_turns(messages: Iterable[Message], kept: Mapping[str, str]) -> Iterator[Message]:
    """Calls and their results get the provider's own ids back."""
    own_ids: dict[str | None, str] = {}
    for message in messages:
        if message.tool_call_id in own_ids:
            yield replace(message, tool_call_id=own_ids[message.tool_call_id])
        elif stored := kept.get(_name_of(message) or ""):
            restored = _with_state(message, json.loads(stored))
            calls = zip(message.tool_calls, restored.tool_calls, strict=True)
            own_ids.update((sent.id, own.id) for sent, own in calls)
            yield restored
        else:
            yield message


def _with_state(message: Message, stored: Any) -> Message:
    """The client's text and arguments, in the turn as its model wrote it."""
    if isinstance(stored, list):  # As release 0.1.0 kept it.
        ids, model, protocol, layout = stored
        opaque = {"model": model, "protocol": protocol, "data": layout}
        blanks = [ToolCall(call_id, "", {}) for call_id in ids]
        kept = Message("assistant", parts=parts_from_layout(message.text, blanks, opaque))
    else:
        kept = message_from_json(stored)
    if len(kept.tool_calls) != len(message.tool_calls):
        return message
    pairs = zip(message.tool_calls, kept.tool_calls, strict=True)
    calls = tuple(replace(sent, id=own.id, state=own.state) for sent, own in pairs)
    return replace(kept, text=message.text, tool_calls=calls)
