"""Makes a neutral history fit for any protocol, whichever models wrote it."""

import hashlib
import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

from atlas_core.messages import (
    Document,
    Image,
    Message,
    NativePart,
    Part,
    TextPart,
    ToolCall,
)
from atlas_core.providers.wire import Json

#: The call ids that most protocols take.
CALL_ID = r"[A-Za-z0-9_-]{1,64}"
#: Stands where a protocol demands a turn that the history does not have.
FILLER = "(continued)"
#: Google's word for a call that no Gemini model signed.
UNSIGNED = "skip_thought_signature_validator"

_NO_RESULT = Message("tool", "No result was recorded for this call.", is_error=True)
_ODD_IN_NAME = re.compile(r"[^A-Za-z0-9_-]")


def prepare_history(
    messages: Sequence[Message], call_id: str, offered: Sequence[str]
) -> Sequence[Message]:
    """Each call is followed at once by one result, under an id that matches `call_id`.

    Ids are unique, and assistant turns that say nothing are left out. A history's start is
    rewritten in the same way however it goes on, since signatures and caches depend on it.
    """
    if not any(message.role in ("assistant", "tool") for message in messages):
        return messages
    results = _results_by_call(messages)
    claimed = set(results.values())
    used: set[str] = set()
    fits, names = re.compile(call_id).fullmatch, set(offered)
    prepared: list[Message] = []
    for position, message in enumerate(messages):
        if message.role == "tool":
            if position not in claimed:
                name = message.tool_name or "a tool"
                text = f"Result of {name}: {message.text}"
                prepared.append(replace(message, role="user", text=text))
        elif message.tool_calls:
            calls = tuple([_fit(call, fits, used, names) for call in message.tool_calls])
            same = calls == message.tool_calls
            prepared.append(message if same else replace(message, tool_calls=calls))
            for index, call in enumerate(calls):
                found = results.get((position, index))
                result = _NO_RESULT if found is None else messages[found]
                if (result.tool_call_id, result.tool_name) != (call.id, call.name):
                    result = replace(result, tool_call_id=call.id, tool_name=call.name)
                prepared.append(result)
        elif message.role != "assistant" or message.text.strip() or _has_native_part(message):
            prepared.append(message)
    return prepared


def _has_native_part(message: Message) -> bool:
    return any(isinstance(part, NativePart) for part in message.parts)


def _results_by_call(messages: Sequence[Message]) -> dict[tuple[int, int], int]:
    """The position of each call's result. Some servers use the same ids in every turn."""
    waiting: dict[str | None, deque[tuple[int, int]]] = {}
    results = {}
    for position, message in enumerate(messages):
        if message.tool_calls:
            for call in message.tool_calls:
                waiting[call.id] = deque()
            for index, call in enumerate(message.tool_calls):
                waiting[call.id].append((position, index))
        elif message.role == "tool" and (calls := waiting.get(message.tool_call_id)):
            results[calls.popleft()] = position
    return results


def _fit(
    call: ToolCall, fits: Callable[[str], object], used: set[str], offered: set[str]
) -> ToolCall:
    call_id = call.id
    while call_id in used or not fits(call_id):
        # Nine letters and digits suit every provider.
        seed = f"{len(used)} {call_id}".encode(errors="replace")
        call_id = hashlib.sha256(seed).hexdigest()[:9]
    used.add(call_id)
    name = call.name if call.name in offered else _ODD_IN_NAME.sub("_", call.name)[:64] or "_"
    if (call_id, name, None) == (call.id, call.name, call.broken_arguments):
        return call
    # Broken arguments go back as none at all: servers parse them, and would refuse the history.
    return ToolCall(call_id, name, call.arguments, cache=call.cache, state=call.state)


def text_with_references(result: Message) -> tuple[str, list[Part]]:
    """A tool's result for a protocol that takes only text there, and the parts to follow it.

    The text says where each attachment stood.
    """
    lines: list[str] = []
    following: list[Part] = []
    for part in result.content:
        if isinstance(part, TextPart):
            lines.append(part.text)
        elif isinstance(part, Image | Document):
            label = f"Attachment {len(following) // 2 + 1}"
            lines.append(f"[{label} follows]")
            following += [TextPart(f"{label} of the result of {result.tool_name}:"), part]
    return "\n".join(lines), following


def split_system(messages: Sequence[Message]) -> tuple[list[TextPart], list[Message]]:
    """The opening instructions, and turns that start with the user's.

    Later instructions stay in place as user turns: moving them would change the history's start.
    """
    opening = next((i for i, each in enumerate(messages) if each.role != "system"), len(messages))
    parts = (part for message in messages[:opening] for part in message.parts)
    system = [part for part in parts if isinstance(part, TextPart) and part.text.strip()]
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
