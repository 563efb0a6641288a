"""Reads a client's Chat Completions request."""

from dataclasses import replace
from typing import Any

from atlas_core.calls import prompts
from atlas_core.calls.prompts import optional, read_cache_mark, refuse, required
from atlas_core.messages import (
    Message,
    Part,
    ReasoningPart,
    Request,
    TextPart,
    ToolCall,
    ToolSpec,
)
from atlas_core.providers.protocols.fields import Fields
from atlas_core.providers.protocols.reading import MOST_TOKENS, RequestReader, json_format
from atlas_core.providers.wire import Json, dig

_PLAIN_MESSAGE = frozenset({"role", "content", "tool_calls", "tool_call_id"})
# "parsed" and "index" are what OpenAI's client adds to a reply that it has read.
_MESSAGE_FIELDS = _PLAIN_MESSAGE | {"name", "parsed", "cache_control", "annotations"}
_CALL_FIELDS = frozenset({"id", "type", "function", "index"})
_MOST_ANSWERS = 128


class ChatReader(RequestReader):
    """Also takes the fields that compatible servers have added, such as `reasoning_content`."""

    protocol = "openai_chat"
    beta_headers = ("openai-beta", "anthropic-beta")

    def request(self) -> Request:
        fields = self.fields
        Fields(self.body).number("n", 1, _MOST_ANSWERS)
        options = Fields(fields.optional("stream_options", dict) or {}, "stream_options")
        options.optional("include_usage", bool)
        self.user = fields.user()
        tools = tuple(filter(None, map(self._tool, fields.objects("tools"))))
        limits = ("max_completion_tokens", "max_tokens")
        limit, old_limit = (fields.number(name, 1, MOST_TOKENS) for name in limits)
        if limit and old_limit and limit != old_limit:
            refuse("max_tokens", "differs from max_completion_tokens; send one of them")
        items = fields.required("messages", list)
        return Request(
            tuple(prompts.read_messages(items, self._message, self.tool_names)),
            tools,
            tool_choice=self._tool_choice(tools),
            parallel_tool_calls=fields.optional("parallel_tool_calls", bool),
            json_format=json_format(fields.table("response_format"), "json_schema")
            if "response_format" in fields
            else None,
            max_output_tokens=limit or old_limit,
            temperature=fields.number("temperature", 0.0, 2.0),
            top_p=fields.number("top_p", 0.0, 1.0),
            stop=fields.strings("stop"),
            seed=fields.number("seed", -(2**63), 2**63 - 1),
            presence_penalty=fields.number("presence_penalty", -2.0, 2.0) or None,
            frequency_penalty=fields.number("frequency_penalty", -2.0, 2.0) or None,
            reasoning_effort=fields.optional("reasoning_effort", str),
        )

    def _tool(self, tool: Fields) -> ToolSpec | None:
        # Mistral's clients leave the type out.
        match tool.optional("type", str) or "function":
            case "function":
                spec = self.function_tool(tool.table("function"))
            case "custom":
                spec = self.freeform_tool(tool.table("custom"))
            case _:
                self.hosted_tool(tool.source, tool.path)
                return None
        cache = read_cache_mark(tool.source, tool.path)
        return replace(spec, cache=cache) if cache else spec

    def _tool_choice(self, tools: tuple[ToolSpec, ...]) -> str | None:
        value = self.fields.optional("tool_choice", str, dict)
        if not isinstance(value, dict):
            return self.tool_mode("required" if value == "any" else value, tools)  # Mistral's.
        choice = Fields(value, "tool_choice")
        if (kind := choice.optional("type", str) or "function") not in ("function", "custom"):
            self.required.append("tool_choice")
            return None
        name = choice.table(kind).required("name", str)
        return self.forced_tool(name, tools, f"tool_choice.{kind}.name")

    def _message(self, item: Any, path: str, names: prompts.ToolNames) -> Message:
        if isinstance(item, dict) and item.get("role") == "function":
            return Message("user", parts=[self.native_part(item, path)])
        message = prompts.read_message(item, path, names, self._part, self._call)
        if item.keys() <= _PLAIN_MESSAGE:
            return message
        name = optional(item, "name", str, path)
        if name and message.text and message.role != "tool":
            # Most protocols have no field for a participant's name, so it opens the text.
            message = replace(message, text=f"{name}: {message.text}")
        if message.role != "assistant":
            self.note_hints(item, _MESSAGE_FIELDS, "messages")
        elif state := self.own_fields(item, _MESSAGE_FIELDS):
            self.note_references({"audio": item.get("audio")}, f"{path}.audio")
            shown = item.get("reasoning_content") or item.get("reasoning")
            reasoning = ReasoningPart(shown if isinstance(shown, str) else "", state=state)
            message = replace(message, parts=(reasoning, *message.parts))
        return message

    def _part(self, part: Any, path: str) -> Part:
        kind = required(part, "type", str, path)
        if kind == "refusal":
            return TextPart(required(part, "refusal", str, path))
        if not _is_common(kind, part):
            return self.native_part(part, path, optional=kind == "thinking")
        read = prompts.read_part(part, path)
        if len(part) > 2 and (state := self.own_fields(part, {"type", kind})):
            self.note_hints(state.data, ("cache_control", "prompt_cache_breakpoint"), "messages")
            return replace(read, state=state)
        return read

    def _call(self, call: Any, path: str) -> ToolCall:
        if isinstance(call, dict) and call.get("type") == "custom":
            custom, inner = required(call, "custom", dict, path), f"{path}.custom"
            name, text = (required(custom, key, str, inner) for key in ("name", "input"))
            return ToolCall(required(call, "id", str, path), name, {"input": text})
        read = prompts.read_tool_call(call, path)
        state = self.own_fields(call, _CALL_FIELDS)
        return replace(read, state=state) if state else read


def _is_common(kind: str, part: Json) -> bool:
    """Whether other protocols can be given this part."""
    if kind == "file":
        return not dig(part, "file", "file_id")
    return kind in ("text", "image_url", "input_audio")
