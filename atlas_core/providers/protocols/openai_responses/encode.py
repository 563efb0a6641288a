"""Writes a Responses request."""

from collections.abc import Sequence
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
    ToolForm,
    ToolSpec,
)
from atlas_core.providers.protocols.base import (
    Target,
    as_plain_text,
    asking_for_json,
    file_name,
    text_or_blocks,
    url_of,
    written_arguments,
)
from atlas_core.providers.protocols.history import CALL_ID, prepare_history
from atlas_core.providers.wire import Json, without_none

_LEAST_OUTPUT_LIMIT = 16


def encode(request: Request, target: Target, stream: bool) -> Json:
    messages, wanted = request.messages, request.json_format
    # Local servers that imitate this API ignore text.format.
    if wanted and (wanted.schema is None or target.preset.free):
        messages = asking_for_json(request, with_schema=True)
    history = prepare_history(messages, CALL_ID, [tool.name for tool in request.tools])
    limit = request.max_output_tokens
    body = without_none(
        {
            "model": target.model,
            "input": [item for message in history for item in _items(message, target)],
            "store": False,
            # The models from before reasoning refuse to be asked for it.
            "include": None if target.profile.efforts == () else ["reasoning.encrypted_content"],
            "max_output_tokens": limit and max(limit, _LEAST_OUTPUT_LIMIT),
            "temperature": request.temperature,
            "top_p": request.top_p,
            "reasoning": _reasoning(request),
            "text": wanted and {"format": _format(wanted)},
            "stream": stream or None,
        }
    )
    if request.tools:
        body["tools"] = [_tool(tool) for tool in request.tools]
        choice: Any = request.tool_choice
        if choice not in (None, "auto", "none", "required"):
            choice = {"type": "function", "name": choice}
        body |= without_none(
            {"tool_choice": choice, "parallel_tool_calls": request.parallel_tool_calls}
        )
    return body


def _reasoning(request: Request) -> Json | None:
    effort = request.reasoning_effort
    # The clients of other protocols expect to see the reasoning that they ask for.
    shown = request.native and request.native.protocol != "openai_responses" and effort != "none"
    return (
        without_none({"effort": effort, "summary": "auto" if shown else None}) if effort else None
    )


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


def _items(message: Message, target: Target) -> list[Json]:
    if message.role == "assistant":
        return _assistant_items(message, target)
    content = _content(message.content, target)
    if message.role == "tool":
        kind = "custom_tool" if _form_of(message.tool_name, target).freeform else "function"
        return [{"type": f"{kind}_call_output", "call_id": message.tool_call_id, "output": content}]
    if isinstance(content, list) and not content[0]["type"].startswith("input_"):
        return content  # An item of its own, such as the output of a built-in tool.
    return [{"role": message.role, "content": content}]


def _content(parts: Sequence[Part], target: Target) -> str | list[Json]:
    blocks = [block for part in parts if (block := _block(part) | target.state_of(part))]
    return text_or_blocks(blocks, "input_text")


def _block(part: Part) -> Json:
    match part:
        case TextPart():
            return {"type": "input_text", "text": part.text}
        case Image():
            return {
                "type": "input_image",
                "image_url": url_of(part),
                "detail": part.detail or "auto",
            }
        case Document():
            if part.url:
                return {"type": "input_file", "file_url": part.url}
            if (text := as_plain_text(part)) is not None:
                return {"type": "input_text", "text": text}
            return {"type": "input_file", "filename": file_name(part), "file_data": url_of(part)}
    return {}


def _form_of(name: str | None, target: Target) -> ToolForm:
    return (target.tool_forms or {}).get(name or "") or ToolForm(name or "")


def call_item(call_id: str, form: ToolForm, written: str) -> Json:
    """A call of the tool, with the arguments or the text that the model has `written`."""
    kind, field = ("custom_tool_call", "input") if form.freeform else ("function_call", "arguments")
    item = {"type": kind, "call_id": call_id, "name": form.name, "namespace": form.namespace}
    return without_none(item | {field: written})


def _assistant_items(message: Message, target: Target) -> list[Json]:
    items: list[Json] = []
    for part in message.parts:
        state = target.state_of(part)
        if isinstance(part, ToolCall):
            form = _form_of(part.name, target)
            items.append(call_item(part.id, form, written_arguments(part, form)) | state)
        elif not isinstance(part, TextPart):
            items += [state] if state else []
        elif "id" in state:
            content = [{"type": "output_text", "text": part.text, "annotations": []}]
            said = {"role": "assistant", "status": "completed", "content": content}
            items.append({"type": "message", **said, **state})
        elif part.text:
            items.append({"type": "message", "role": "assistant", "content": part.text, **state})
    # The API refuses reasoning that nothing follows.
    while items and items[-1].get("type") == "reasoning":
        items.pop()
    return items
