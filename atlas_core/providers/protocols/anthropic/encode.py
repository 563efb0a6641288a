"""Writes a Messages request."""

from collections.abc import Sequence

from atlas_core.messages import Image, Message, Request, ToolCall, ToolSpec
from atlas_core.providers.protocols.anthropic.schema import closed_schema
from atlas_core.providers.protocols.base import Target, asking_for_json
from atlas_core.providers.protocols.history import FILLER, add_turn, pieces, split_system, tidy
from atlas_core.providers.wire import Json, given, to_base64

_CALL_ID = r"[A-Za-z0-9_-]{1,64}"
_CHOICES = {"auto": "auto", "none": "none", "required": "any"}


def encode(request: Request, target: Target, stream: bool) -> Json:
    messages, schema = request.messages, None
    if wanted := request.json_format:
        schema = closed_schema(wanted.schema) if wanted.schema else None
        # Servers that imitate this API ignore output_config.
        if schema is None or target.preset.name != "anthropic":
            messages = asking_for_json(request, with_schema=True)
    system, history = split_system(tidy(messages, _CALL_ID, [each.name for each in request.tools]))
    past_tools = {} if request.tools else _past_tools(history)
    # Thinking is bound to the tools that were offered, so it cannot outlive them.
    source = "" if past_tools else target.source
    turns: list[Json] = []
    for message in history:
        role = "assistant" if message.role == "assistant" else "user"
        add_turn(turns, role, "content", _blocks(message, source))

    effort = request.reasoning_effort
    output_config = given(
        {
            "format": schema and {"type": "json_schema", "schema": schema},
            "effort": {"none": None, "minimal": "low"}.get(effort or "none", effort),
        }
    )
    return past_tools | given(
        {
            "model": target.model,
            "max_tokens": request.max_output_tokens,
            "system": system or None,
            "messages": turns,
            "tools": [_tool(tool) for tool in request.tools] or None,
            "tool_choice": _tool_choice(request),
            "temperature": request.temperature,
            "top_p": request.top_p,
            "stop_sequences": request.stop or None,
            "thinking": {"type": "disabled"} if effort == "none" else None,
            "output_config": output_config or None,
            "stream": stream or None,
        }
    )


def _past_tools(history: Sequence[Message]) -> Json:
    """A history with tool calls needs tools declared, even when none may be called now."""
    names = dict.fromkeys(call.name for message in history for call in message.tool_calls)
    tools = [{"name": name, "input_schema": {"type": "object"}} for name in names]
    return {"tools": tools, "tool_choice": {"type": "none"}} if tools else {}


def _tool(tool: ToolSpec) -> Json:
    return given(
        {
            "name": tool.name,
            "description": tool.description or None,
            "input_schema": {"type": "object", **tool.parameters},
            "strict": tool.strict or None,
        }
    )


def _tool_choice(request: Request) -> Json | None:
    one_at_a_time = request.parallel_tool_calls is False
    if not request.tools or not (request.tool_choice or one_at_a_time):
        return None
    name = request.tool_choice or "auto"
    choice: Json = {"type": _CHOICES[name]} if name in _CHOICES else {"type": "tool", "name": name}
    if one_at_a_time and name != "none":
        choice["disable_parallel_tool_use"] = True
    return choice


def _blocks(message: Message, source: str) -> list[Json]:
    """Never a text block that is blank, which the API refuses."""
    if message.role == "tool":
        result: Json = {"type": "tool_result", "tool_use_id": message.tool_call_id}
        if message.text.strip() or message.is_error:
            result["content"] = message.text if message.text.strip() else "Failed."
        return [result | given({"is_error": message.is_error or None})]
    blocks = [_image(image) for image in message.images]
    for piece, state in pieces(message, source, "anthropic"):
        if piece is None:
            blocks.append(state)
        elif isinstance(piece, ToolCall):
            call = {"id": piece.id, "name": piece.name, "input": piece.arguments}
            blocks.append({"type": "tool_use", **call})
        elif piece.strip():
            blocks.append({"type": "text", "text": piece})
    return blocks or [{"type": "text", "text": FILLER}]


def _image(image: Image) -> Json:
    if image.url:
        return {"type": "image", "source": {"type": "url", "url": image.url}}
    source = {"type": "base64", "media_type": image.media_type, "data": to_base64(image.data)}
    return {"type": "image", "source": source}
