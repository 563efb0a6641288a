"""Reads a client's Messages request."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from atlas_core.calls.prompts import from_base64, optional, read_cache_mark, refuse, required
from atlas_core.common import limits
from atlas_core.messages import (
    Document,
    Image,
    JsonFormat,
    Message,
    Part,
    ProviderState,
    ReasoningPart,
    Request,
    TextPart,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from atlas_core.providers.protocols.fields import Fields
from atlas_core.providers.protocols.reading import GATEWAY, MOST_TOKENS, RequestReader
from atlas_core.providers.wire import Json, dig

_MODES = {"auto": "auto", "none": "none", "any": "required"}
#: The fields of each kind of block that its part holds, beside its type and its cache mark.
_KNOWN = {
    kind: frozenset({"type", "cache_control", *names})
    for kind, names in {
        "text": ("text",),
        "image": ("source",),
        "document": ("source", "title"),
        "tool_use": ("id", "name", "input"),
        "tool_result": ("tool_use_id", "content", "is_error"),
    }.items()
}
#: These reveal tools that were held back. Other protocols are offered all tools from the start.
_TOOL_NOTES = ("tool_reference", "tool_addition")
#: The effort that stands for a budget of thinking tokens below each of these.
_EFFORTS = ((4096, "low"), (16_384, "medium"))


class MessagesReader(RequestReader):
    """A user's turn becomes one message for each tool result, and one for the rest."""

    protocol = "anthropic"
    beta_headers = ("anthropic-beta",)
    version_headers = ("anthropic-version",)

    @staticmethod
    def state_name(data: Json) -> str | None:
        name = data.get("signature") or data.get("data")
        return name if isinstance(name, str) else None

    def request(self) -> Request:
        fields = self.fields
        user = dig(self.body, "metadata", "user_id")
        if isinstance(user, str) and len(user) <= limits.NAME_CHARACTERS:
            self.user = user
        # Other protocols have fields of these names, with other values.
        for name, usual in (("metadata", {}), ("service_tier", "auto")):
            if fields.optional(name, type(usual)) not in (None, usual):
                self.hints[name] = None
        tools = tuple(filter(None, map(self._tool, fields.objects("tools"))))
        choice = Fields(fields.optional("tool_choice", dict) or {}, "tool_choice")
        config = Fields(fields.optional("output_config", dict) or {}, "output_config")
        wanted = config.optional("format", dict) or fields.optional("output_format", dict)
        request = Request(
            tuple(self._messages()),
            tools,
            tool_choice=self._tool_choice(choice, tools),
            parallel_tool_calls=False
            if choice.optional("disable_parallel_tool_use", bool)
            else None,
            json_format=JsonFormat(required(wanted, "schema", dict, "output_config.format"))
            if wanted
            else None,
            max_output_tokens=fields.number("max_tokens", 1, MOST_TOKENS),
            temperature=fields.number("temperature", 0.0, 2.0),
            top_p=fields.number("top_p", 0.0, 1.0),
            stop=fields.strings("stop_sequences"),
            reasoning_effort=self._effort(config.optional("effort", str)),
        )
        self.note_hints(config.rest(), (), "output_config")
        return request

    def _effort(self, effort: str | None) -> str | None:
        thinking = Fields(self.fields.optional("thinking", dict) or {}, "thinking")
        kind = thinking.optional("type", str)
        budget = thinking.number("budget_tokens", 0, MOST_TOKENS)
        if kind == "disabled":
            return "none"
        if effort or not kind:
            return "high" if effort in ("xhigh", "max") else effort
        return next((name for most, name in _EFFORTS if (budget or 4096) < most), "high")

    def _tool(self, tool: Fields) -> ToolSpec | None:
        if tool.optional("type", str) not in (None, "custom"):
            self.hosted_tool(tool.source, tool.path)
            return None
        spec = ToolSpec(
            tool.required("name", str),
            tool.optional("description", str) or "",
            tool.required("input_schema", dict),
            tool.optional("strict", bool) or False,
            read_cache_mark(tool.source, tool.path),
        )
        self.note_hints(tool.rest(), ("cache_control",), "tools")
        return spec

    def _tool_choice(self, choice: Fields, tools: tuple[ToolSpec, ...]) -> str | None:
        if not choice.source:
            return None
        kind = choice.choice("type", *_MODES, "tool")
        if kind == "tool":
            return self.forced_tool(choice.required("name", str), tools, "tool_choice.name")
        return self.tool_mode(_MODES[kind], tools)

    def _messages(self) -> Iterator[Message]:
        if system := self.fields.optional("system", str, list):
            yield Message("system", parts=self._content(system, "system"))
        turns = self.fields.required("messages", list)
        if not turns:
            refuse("messages", "must hold at least one message")
        for index, turn in enumerate(turns):
            path = f"messages[{index}]"
            role = required(turn, "role", str, path)
            if role not in ("user", "assistant", "system"):
                refuse(f"{path}.role", 'must be "user", "assistant" or "system"')
            parts = self._content(turn.get("content"), f"{path}.content", role == "assistant")
            rest = []
            for part in parts:
                if isinstance(part, ToolResult):
                    yield Message("tool", parts=[part])
                else:
                    rest.append(part)
            if rest or not parts:
                yield Message(role, parts=rest)

    def _content(self, content: Any, path: str, by_model: bool = False) -> list[Part]:
        if isinstance(content, str):
            return [TextPart(content)] if content else []
        if not isinstance(content, list):
            refuse(path, "must be a string or a list of blocks")
        return [self._block(block, f"{path}[{n}]", by_model) for n, block in enumerate(content)]

    def _block(self, block: Any, path: str, by_model: bool) -> Part:
        kind = required(block, "type", str, path)
        if kind in ("thinking", "redacted_thinking"):
            issuer = GATEWAY if self.state_name(block) in (None, GATEWAY) else None
            shown = optional(block, "thinking", str, path) or ""
            return ReasoningPart(shown, state=ProviderState(self.protocol, issuer, block))
        part = self._common_part(kind, block, path)
        if part is None:
            # What a hosted tool did is told by the model's text, but a summary has no stand-in.
            dispensable = (by_model and kind != "compaction") or kind in _TOOL_NOTES
            return self.native_part(block, path, optional=dispensable)
        state = self.own_fields(block, _KNOWN[kind])
        if state and not by_model:
            self.note_hints(state.data, (), "messages")
        cache = read_cache_mark(block, path)
        return replace(part, cache=cache, state=state) if cache or state else part

    def _common_part(
        self, kind: str, block: Json, path: str
    ) -> TextPart | Image | Document | ToolCall | ToolResult | None:
        """None for a block that other protocols cannot be given."""
        match kind:
            case "text":
                return TextPart(required(block, "text", str, path))
            case "tool_use":
                call_id = required(block, "id", str, path)
                name = self.tool_names[call_id] = required(block, "name", str, path)
                return ToolCall(call_id, name, required(block, "input", dict, path))
            case "tool_result":
                parts = self._content(block.get("content") or "", f"{path}.content")
                call_id = required(block, "tool_use_id", str, path)
                name, failed = self.tool_names.get(call_id), bool(block.get("is_error"))
                return ToolResult(call_id, tuple(parts), name, failed)
            case "image" | "document":
                return _file(kind, block, path)
        return None


def _file(kind: str, block: Json, path: str) -> Image | Document | None:
    title = optional(block, "title", str, path)
    source, path = required(block, "source", dict, path), f"{path}.source"
    form = required(source, "type", str, path)
    if form == "url":
        url = required(source, "url", str, path)
        return Image(url=url) if kind == "image" else Document(url=url, name=title)
    if form not in ("base64", "text"):
        return None
    text, media_type = (required(source, key, str, path) for key in ("data", "media_type"))
    data = text.encode() if form == "text" else from_base64(text, f"{path}.data")
    return Image(data, media_type) if kind == "image" else Document(data, media_type, name=title)
