"""Writes a Responses request."""

from typing import Any

from atlas_core.messages import JsonFormat, Message, Request, ToolCall, ToolSpec
from atlas_core.providers.protocols.base import Target, asking_for_json, image_url
from atlas_core.providers.protocols.history import pieces, tidy
from atlas_core.providers.wire import Json, dumps, given

_CALL_ID = r"[A-Za-z0-9_-]{1,64}"


def encode(request: Request, target: Target, stream: bool) -> Json:
    messages, wanted = request.messages, request.json_format
    # Local servers that imitate this API ignore text.format.
    if wanted and (wanted.schema is None or target.preset.free):
        messages = asking_for_json(request, with_schema=True)
    history = tidy(messages, _CALL_ID, [tool.name for tool in request.tools])
    body = given(
        {
            "model": target.model,
            "input": [item for message in history for item in _items(message, target.source)],
            "store": False,
            # The models from before reasoning refuse to be asked for it.
            "include": None
            if target.model.startswith("gpt-4")
            else ["reasoning.encrypted_content"],
            "max_output_tokens": request.max_output_tokens,
            "temperature": request.temperature,
            "top_p": request.top_p,
            "reasoning": {"effort": request.reasoning_effort} if request.reasoning_effort else None,
            "text": wanted and {"format": _format(wanted)},
            "stream": stream or None,
        }
    )
    if request.tools:
        body["tools"] = [_tool(tool) for tool in request.tools]
        choice: Any = request.tool_choice
        if choice not in (None, "auto", "none", "required"):
            choice = {"type": "function", "name": choice}
        body |= given({"tool_choice": choice, "parallel_tool_calls": request.parallel_tool_calls})
    return body


def _format(wanted: JsonFormat) -> Json:
    if wanted.schema is None:
        return {"type": "json_object"}
    return {
        "type": "json_schema",
        "name": wanted.name,
        "schema": wanted.schema,
        "strict": wanted.strict,
    }


def _tool(tool: ToolSpec) -> Json:
    return {
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.parameters,
        # Left out, it defaults to true, and optional arguments become required.
        "strict": tool.strict,
    }


def _items(message: Message, source: str) -> list[Json]:
    if message.role == "assistant":
        return _assistant_items(message, source)
    if message.role == "tool":
        call_id = message.tool_call_id
        return [{"type": "function_call_output", "call_id": call_id, "output": message.text}]
    if not message.images:
        return [{"role": message.role, "content": message.text}]
    content: list[Json] = [{"type": "input_text", "text": message.text}] if message.text else []
    content += [
        {"type": "input_image", "image_url": image_url(image), "detail": image.detail or "auto"}
        for image in message.images
    ]
    return [{"role": message.role, "content": content}]


def _assistant_items(message: Message, source: str) -> list[Json]:
    items: list[Json] = []
    for piece, state in pieces(message, source, "openai_responses"):
        if piece is None:
            items.append(state)
        elif isinstance(piece, ToolCall):
            arguments = dumps(piece.arguments).decode()
            call = {"call_id": piece.id, "name": piece.name, "arguments": arguments}
            items.append({"type": "function_call", **call, **state})
        elif "id" in state:
            content = [{"type": "output_text", "text": piece, "annotations": []}]
            said = {"role": "assistant", "status": "completed", "content": content}
            items.append({"type": "message", **said, **state})
        elif piece:
            items.append({"type": "message", "role": "assistant", "content": piece, **state})
    # The API refuses reasoning that nothing follows.
    while items and items[-1].get("type") == "reasoning":
        items.pop()
    return items
