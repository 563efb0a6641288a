"""Makes a neutral history fit for any protocol, whichever models wrote it."""

import hashlib
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from atlas_core.messages import Message, ToolCall
from atlas_core.providers.wire import Json

#: Stands where a protocol demands a turn that the history does not have.
FILLER = "(continued)"
#: Google's word for a call that no Gemini model signed.
UNSIGNED = "skip_thought_signature_validator"

_NO_RESULT = "No result was recorded for this call."
_ODD_IN_NAME = re.compile(r"[^A-Za-z0-9_-]")

#: Text, a call, or None for a block of the model's own; and the state that goes with it.
Piece = tuple[str | ToolCall | None, Json]


def tidy(messages: Sequence[Message], call_id: str, offered: Sequence[str]) -> Sequence[Message]:
    """Each call is followed at once by one result, under an id that matches `call_id`.

    Ids are unique, and assistant turns that say nothing are left out. A history's start is
    rewritten in the same way however it goes on, since signatures and caches depend on it.
    """
    if not any(message.role in ("assistant", "tool") for message in messages):
        return messages
    results = _results_by_call(messages)
    claimed = set(results.values())
    used: set[str] = set()
    tidied: list[Message] = []
    for position, message in enumerate(messages):
        if message.role == "tool":
            if position not in claimed:
                name = message.tool_name or "a tool"
                tidied.append(Message("user", f"Result of {name}: {message.text}"))
        elif message.tool_calls:
            calls = tuple(_fit(call, call_id, used, offered) for call in message.tool_calls)
            tidied.append(replace(message, tool_calls=calls))
            for index, call in enumerate(calls):
                found = results.get((position, index))
                result = Message("tool", _NO_RESULT, is_error=True)
                result = result if found is None else messages[found]
                tidied.append(replace(result, tool_call_id=call.id, tool_name=call.name))
        elif message.role != "assistant" or message.text.strip():
            tidied.append(message)
    return tidied


def _results_by_call(messages: Sequence[Message]) -> dict[tuple[int, int], int]:
    """The position of each call's result. Some servers use the same ids in every turn."""
    waiting: dict[str | None, deque[tuple[int, int]]] = {}
    results = {}
    for position, message in enumerate(messages):
        if message.tool_calls:
            waiting.update({call.id: deque() for call in message.tool_calls})
            for index, call in enumerate(message.tool_calls):
                waiting[call.id].append((position, index))
        elif message.role == "tool" and (calls := waiting.get(message.tool_call_id)):
            results[calls.popleft()] = position
    return results


def _fit(call: ToolCall, pattern: str, used: set[str], offered: Sequence[str]) -> ToolCall:
    call_id = call.id
    while call_id in used or not re.fullmatch(pattern, call_id):
        # Nine letters and digits suit every provider.
        seed = f"{len(used)} {call_id}".encode(errors="replace")
        call_id = hashlib.sha256(seed).hexdigest()[:9]
    used.add(call_id)
    name = call.name if call.name in offered else _ODD_IN_NAME.sub("_", call.name)[:64] or "_"
    # Broken arguments go back as none at all: servers parse them, and would refuse the history.
    return ToolCall(call_id, name, call.arguments)


def pieces(message: Message, source: str, protocol: str) -> Iterator[Piece]:
    """An assistant turn in its first order, with its states if `source` issued them."""
    text, calls = message.text, deque(message.tool_calls)
    layout = _layout(message, source, protocol)
    last_run = max((i for i, (kind, _, _) in enumerate(layout) if kind == "text"), default=None)
    for index, (kind, length, state) in enumerate(layout):
        if kind == "own":
            yield None, state
        elif kind == "text":
            length = len(text) if index == last_run else length
            yield text[:length], state
            text = text[length:]
        elif calls:
            if text and last_run is None:
                yield text, {}
                text = ""
            yield calls.popleft(), state
    if text:
        yield text, {}
    for call in calls:
        yield call, {}


def _layout(message: Message, source: str, protocol: str) -> list[tuple[str, int, Json]]:
    opaque = message.opaque
    if opaque is None or (opaque.model, opaque.protocol) != (source, protocol):
        return []
    entries: list[Any] = opaque.data if isinstance(opaque.data, list) else []
    return [
        (entry[0], entry[1], entry[2])
        for entry in entries
        if isinstance(entry, list) and list(map(type, entry)) == [str, int, dict]
    ]


def split_system(messages: Sequence[Message]) -> tuple[str, list[Message]]:
    """The opening instructions, and turns that start with the user's.

    Later instructions stay in place as user turns: moving them would change the history's start.
    """
    opening = next((i for i, each in enumerate(messages) if each.role != "system"), len(messages))
    system = "\n\n".join(each.text for each in messages[:opening] if each.text.strip())
    turns = [replace(m, role="user") if m.role == "system" else m for m in messages[opening:]]
    if not turns or turns[0].role != "user":
        turns.insert(0, Message("user", FILLER))
    return system, turns


def add_turn(turns: list[Json], role: str, field: str, blocks: list[Json]) -> None:
    """Appends a turn, or lengthens the last one where that has the same role."""
    if turns and turns[-1]["role"] == role:
        turns[-1][field] += blocks
    elif blocks:
        turns.append({"role": role, field: blocks})
