"""Writes Chat Completions: a request, and the usage in a reply."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from atlas_core.messages import JsonFormat, Message, Request, ToolCall, ToolSpec, Usage
from atlas_core.providers.presets import ChatQuirks
from atlas_core.providers.protocols.base import Target, asking_for_json, image_url
from atlas_core.providers.protocols.history import FILLER, UNSIGNED, pieces, tidy
from atlas_core.providers.wire import (
    Json,
    dumps,
    given,
)


def encode(request: Request, target: Target, stream: bool) -> Json:
    quirks = target.preset.chat
    messages, response_format = _structured(request, quirks)
    # Where the server has no tool_choice, "none" is said by offering no tools.
    withheld = request.tool_choice == "none" and "tool_choice" in quirks.lacks
    tools = () if withheld else request.tools
    history = tidy(messages, quirks.call_id, [tool.name for tool in tools])
    body = given(
        {
            "model": target.model,
            "messages": [_message(each, target) for each in _in_turn(history, quirks)],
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
        body |= given({"tool_choice": choice, "parallel_tool_calls": request.parallel_tool_calls})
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
    return {"type": "function", "function": function | given({"strict": tool.strict or None})}


def _in_turn(messages: Sequence[Message], quirks: ChatQuirks) -> Sequence[Message]:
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
            text = "\n\n".join(each.text for each in run if each.text)
            images = tuple(image for each in run for image in each.images)
            # Results follow their calls, so only the last of a run can have any.
            turns.append(Message(role, text, images, run[-1].tool_calls, opaque=run[-1].opaque))
    return turns


def _message(message: Message, target: Target) -> Json:
    if message.role == "assistant":
        return _assistant(message, target)
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.tool_call_id, "content": message.text}
    if not message.images:
        return {"role": message.role, "content": message.text}
    content: list[Json] = [{"type": "text", "text": message.text}] if message.text else []
    sources = (given({"url": image_url(image), "detail": image.detail}) for image in message.images)
    content += [{"type": "image_url", "image_url": source} for source in sources]
    return {"role": message.role, "content": content}


def _assistant(message: Message, target: Target) -> Json:
    quirks = target.preset.chat
    turn: Json = {"role": "assistant", "content": message.text or None}
    if quirks.needs_reasoning_content:
        turn |= {"content": message.text, "reasoning_content": ""}
    if not (message.tool_calls or message.opaque):
        return turn
    calls = []
    for piece, state in pieces(message, target.source, "openai_chat"):
        if piece is None:
            turn |= state
        elif isinstance(piece, ToolCall):
            function = {"name": piece.name, "arguments": dumps(piece.arguments).decode()}
            calls.append({"id": piece.id, "type": "function", "function": function} | state)
    if calls:
        if quirks.needs_thought_signature:
            calls[0].setdefault("extra_content", {"google": {"thought_signature": UNSIGNED}})
        turn["tool_calls"] = calls
    return turn


def encode_usage(usage: Usage) -> Json:
    """As a server reports it."""
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.total_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
    }
