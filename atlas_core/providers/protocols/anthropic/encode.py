"""Writes a Messages request."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from atlas_core.messages import (
    CacheMark,
    Document,
    Image,
    Message,
    Part,
    ReasoningPart,
    Request,
    TextPart,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from atlas_core.providers.presets import Preset
from atlas_core.providers.profiles import Profile, thinking_budget
from atlas_core.providers.protocols.anthropic.schema import closed_schema
from atlas_core.providers.protocols.base import Target, asking_for_json, text_or_blocks
from atlas_core.providers.protocols.history import (
    CALL_ID,
    FILLER,
    add_turn,
    prepare_history,
    split_system,
)
from atlas_core.providers.wire import Json, dig, to_base64, without_none

_CHOICES = {"auto": "auto", "none": "none", "required": "any"}
_LEAST_BUDGET = 1024


def encode(request: Request, target: Target, stream: bool) -> Json:
    messages, schema = request.messages, None
    if wanted := request.json_format:
        schema = closed_schema(wanted.schema) if wanted.schema else None
        # Servers that imitate this API ignore output_config.
        if schema is None or target.preset.name != "anthropic":
            messages = asking_for_json(request, with_schema=True)
    system, history = split_system(
        prepare_history(messages, CALL_ID, [each.name for each in request.tools])
    )
    past_tools = {} if request.tools else _past_tools(history)
    # Thinking is bound to the tools that were offered, so it cannot outlive them.
    reader = replace(target, source="") if past_tools else target
    turns: list[Json] = []
    for message in history:
        role = "assistant" if message.role == "assistant" else "user"
        blocks = _blocks(message.parts, reader)
        if blocks or role == "user":
            add_turn(turns, role, "content", blocks or [{"type": "text", "text": FILLER}])

    effort = None if target.profile.thinking == "budget" else request.reasoning_effort
    output_config = without_none(
        {
            "format": schema and {"type": "json_schema", "schema": schema},
            "effort": {"none": None, "minimal": "low"}.get(effort or "none", effort),
        }
    )
    return past_tools | without_none(
        {
            "model": target.model,
            "max_tokens": request.max_output_tokens,
            "system": text_or_blocks(_blocks(system, target), "text", "\n\n") or None,
            "messages": turns,
            "tools": [_tool(tool) for tool in request.tools] or None,
            "tool_choice": _tool_choice(request),
            "temperature": request.temperature,
            "top_p": request.top_p,
            "stop_sequences": request.stop or None,
            "thinking": _thinking(request, target.profile),
            "output_config": output_config or None,
            "cache_control": _cache_control(CacheMark()) if request.cache_prompt else None,
            "stream": stream or None,
        }
    )


def unfit_fields(body: Json, request: Request, target: Target) -> tuple[str, ...]:
    """A gateway client may ask for thinking in the way of another generation of Claude."""
    kind, profile = dig(body, "thinking", "type"), target.profile
    if profile.thinking == "budget":
        unfit = kind == "adaptive" or dig(body, "output_config", "effort")
    else:
        unfit = kind == "enabled" and profile.thinking == "effort"
    if unfit or (kind == "disabled" and profile.thinking_off != kind):
        return ("thinking", "output_config")
    return ()


def _thinking(request: Request, profile: Profile) -> Json | None:
    effort = request.reasoning_effort
    if effort == "none":
        return {"type": profile.thinking_off}
    # The API refuses thinking beside a forced tool.
    if not effort or request.tool_choice not in (None, "auto", "none"):
        return None
    if profile.thinking != "budget":
        return {"type": "adaptive", "display": "summarized"}
    budget = thinking_budget(request)
    return {"type": "enabled", "budget_tokens": budget} if budget >= _LEAST_BUDGET else None


def _past_tools(history: Sequence[Message]) -> Json:
    """A history with tool calls needs tools declared, even when none may be called now."""
    names = dict.fromkeys(call.name for message in history for call in message.tool_calls)
    tools = [{"name": name, "input_schema": {"type": "object"}} for name in names]
    return {"tools": tools, "tool_choice": {"type": "none"}} if tools else {}


def _tool(tool: ToolSpec) -> Json:
    """A strict tool needs a schema in the subset, and is sent as a plain one without that."""
    schema = {"type": "object", **tool.parameters}
    closed = closed_schema(schema) if tool.strict else None
    return without_none(
        {
            "name": tool.name,
            "description": tool.description or None,
            "input_schema": closed or schema,
            "strict": closed and True,
            "cache_control": tool.cache and _cache_control(tool.cache),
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


def takes_document(document: Document, preset: Preset) -> bool:
    """The API reads PDF and plain text."""
    return document.media_type == "application/pdf" or document.text is not None


def _blocks(parts: Iterable[Part], target: Target) -> list[Json]:
    blocks = []
    for part in parts:
        if block := _block(part, target):
            if part.cache and not isinstance(part, ReasoningPart):
                block["cache_control"] = _cache_control(part.cache)
            blocks.append(block)
    return blocks


def _block(part: Part, target: Target) -> Json:
    """Empty for what the API would refuse: blank text, and another model's state."""
    block: Json = {}
    match part:
        case TextPart():
            if not part.text or part.text.isspace():
                return {}
            block = {"type": "text", "text": part.text}
        case ToolCall():
            block = {"type": "tool_use", "id": part.id, "name": part.name, "input": part.arguments}
        case ToolResult():
            block = {"type": "tool_result", "tool_use_id": part.call_id}
            if content := text_or_blocks(_blocks(part.parts, target), "text"):
                block["content"] = content
            if part.is_error:
                block |= {"content": content or "Failed.", "is_error": True}
        case Image():
            block = {"type": "image", "source": _source(part)}
        case Document():
            block = without_none({"type": "document", "source": _source(part), "title": part.name})
    return block | target.state_of(part) if part.state else block


def _source(file: Image | Document) -> Json:
    if file.url:
        return {"type": "url", "url": file.url}
    if isinstance(file, Document) and (text := file.text) is not None:
        return {"type": "text", "media_type": "text/plain", "data": text}
    return {"type": "base64", "media_type": file.media_type, "data": to_base64(file.data)}


def _cache_control(mark: CacheMark) -> Json:
    """Another provider's lifetime becomes the nearest of the two that this API has."""
    if mark.ttl is None:
        return {"type": "ephemeral"}
    return {"type": "ephemeral", "ttl": "1h" if mark.ttl.endswith("h") else "5m"}
