"""Writes Chat Completions: a request, and the usage in a reply."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from atlas_core.messages import (
    Document,
    Image,
    JsonFormat,
    Message,
    Part,
    Request,
    TextPart,
    ToolCall,
    ToolSpec,
)
from atlas_core.providers.hints import HINT_OPTIONS
from atlas_core.providers.presets import ChatQuirks, Preset
from atlas_core.providers.protocols.base import (
    Target,
    as_plain_text,
    asking_for_json,
    file_name,
    text_or_blocks,
    url_of,
    written_arguments,
)
from atlas_core.providers.protocols.history import (
    FILLER,
    UNSIGNED,
    prepare_history,
    text_with_references,
)
from atlas_core.providers.wire import (
    Json,
    to_base64,
    without_none,
)


def encode(request: Request, target: Target, stream: bool) -> Json:
    quirks = target.preset.chat
    messages, response_format = _structured(request, quirks)
    # Where the server has no tool_choice, "none" is said by offering no tools.
    withheld = request.tool_choice == "none" and "tool_choice" in quirks.lacks
    tools = () if withheld else request.tools
    history = prepare_history(messages, quirks.call_id, [tool.name for tool in tools])
    body = without_none(
        {
            "model": target.model,
            "messages": [
                _message(each, target) for each in _alternating(_with_text_results(history), quirks)
            ],
            quirks.output_limit_field: request.max_output_tokens,
            "temperature": request.temperature,
            "top_p": request.top_p,
            "stop": request.stop or None,
            quirks.seed_field: request.seed,
            "presence_penalty": request.presence_penalty,
            "frequency_penalty": request.frequency_penalty,
            "reasoning_effort": request.reasoning_effort,
            "response_format": response_format,
        }
    )
    if tools:
        body["tools"] = [_tool(tool) for tool in tools]
        choice: Any = request.tool_choice
        if choice not in (None, "auto", "none", "required"):
            choice = {"type": "function", "function": {"name": choice}}
        body |= without_none(
            {"tool_choice": choice, "parallel_tool_calls": request.parallel_tool_calls}
        )
    if stream:
        body["stream"] = True
        if quirks.asks_for_stream_usage:
            body["stream_options"] = {"include_usage": True}
    return body


def _structured(request: Request, quirks: ChatQuirks) -> tuple[Sequence[Message], Json | None]:
    wanted: JsonFormat | None = request.json_format
    if wanted is None:
        return request.messages, None
    if request.tools and not quirks.json_beside_tools:
        return asking_for_json(request, with_schema=True), None
    if wanted.schema is None or quirks.json_mode == "object":
        return asking_for_json(request, with_schema=True), {"type": "json_object"}
    schema = {"name": wanted.name, "schema": wanted.schema, "strict": wanted.strict}
    return request.messages, {"type": "json_schema", "json_schema": schema}


def _tool(tool: ToolSpec) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {
        "type": "function",
        "function": function | without_none({"strict": tool.strict or None}),
    }


def _alternating(messages: Sequence[Message], quirks: ChatQuirks) -> Sequence[Message]:
    if not quirks.alternates_roles or len(messages) == 1:
        return messages
    turns: list[Message] = []
    for role, group in groupby(messages, key=lambda message: message.role):
        run = list(group)
        if (
            quirks.answers_tools_first
            and turns
            and turns[-1].role == "tool"
            and role != "assistant"
        ):
            turns.append(Message("assistant", FILLER))
        if role == "tool" or len(run) == 1:
            turns += run
        else:
            turns.append(_joined(run))
    return turns


def _joined(run: list[Message]) -> Message:
    if run[0].role == "assistant":
        # Results follow their calls, so only the last of a run can have any.
        return replace(run[-1], text="\n\n".join(each.text for each in run if each.text))
    if all(isinstance(part, TextPart) and not part.cache for m in run for part in m.parts):
        return Message(run[0].role, "\n\n".join(each.text for each in run if each.text))
    return Message(run[0].role, parts=[part for message in run for part in message.parts])


def _with_text_results(messages: Sequence[Message]) -> list[Message]:
    """A tool's message takes only text, so its attachments follow the results as a user's."""
    turns: list[Message] = []
    following: list[Part] = []
    for message in messages:
        if message.role != "tool" and following:
            turns.append(Message("user", parts=following))
            following = []
        if message.role == "tool" and (message.images or message.documents):
            text, attached = text_with_references(message)
            following += attached
            message = Message("tool", text, tool_call_id=message.tool_call_id)
        turns.append(message)
    return [*turns, Message("user", parts=following)] if following else turns


def hint_paths(preset: Preset) -> dict[str, tuple[str, ...]]:
    """Every hint lies at the top of the body."""
    names = (*HINT_OPTIONS, *preset.chat.hints)
    return {name: (name,) for name in names} | {"seed": (preset.chat.seed_field,)}


def takes_document(document: Document, preset: Preset) -> bool:
    """Text goes into the message. Other files go as data, to the servers that take them."""
    return document.text is not None or (preset.chat.takes_files and not document.url)


def _message(message: Message, target: Target) -> Json:
    if message.role == "assistant":
        return _assistant(message, target)
    content = _content(message, target)
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.tool_call_id, "content": content}
    return {"role": message.role, "content": content}


def _content(message: Message, target: Target) -> str | list[Json]:
    blocks, parts = [], message.content
    if len(parts) == 1 and type(only := parts[0]) is TextPart and not (only.cache or only.state):
        return only.text
    for part in parts:
        if block := _block(part) | target.state_of(part):
            if part.cache and target.preset.chat.takes_cache_marks:
                block["cache_control"] = without_none({"type": "ephemeral", "ttl": part.cache.ttl})
            blocks.append(block)
    return text_or_blocks(blocks, "text")


def _block(part: Part) -> Json:
    match part:
        case TextPart():
            return {"type": "text", "text": part.text}
        case Image():
            source = without_none({"url": url_of(part), "detail": part.detail})
            return {"type": "image_url", "image_url": source}
        case Document():
            if (text := as_plain_text(part)) is not None:
                return {"type": "text", "text": text}
            family, _, kind = part.media_type.partition("/")
            if family == "audio":
                audio = {"data": to_base64(part.data), "format": "mp3" if kind == "mpeg" else kind}
                return {"type": "input_audio", "input_audio": audio}
            file = {"filename": file_name(part), "file_data": url_of(part)}
            return {"type": "file", "file": file}
    return {}


def _assistant(message: Message, target: Target) -> Json:
    quirks = target.preset.chat
    turn: Json = {"role": "assistant", "content": message.text}
    if quirks.needs_reasoning_content:
        turn["reasoning_content"] = ""
    elif message.tool_calls:
        turn["content"] = message.text or None
    calls = []
    for part in message.parts:
        if isinstance(part, ToolCall):
            form = (target.tool_forms or {}).get(part.name)
            kind, field = ("custom", "input") if form else ("function", "arguments")
            details = {"name": part.name, field: written_arguments(part, form)}
            call = {"id": part.id, "type": kind, kind: details}
            calls.append(call | target.state_of(part))
        elif not isinstance(part, TextPart):
            turn |= target.state_of(part)
    if isinstance(turn["content"], list) and message.text:
        turn["content"] = [*turn["content"], {"type": "text", "text": message.text}]
    if calls:
        if quirks.needs_thought_signature:
            calls[0].setdefault("extra_content", {"google": {"thought_signature": UNSIGNED}})
        turn["tool_calls"] = calls
    return turn
