"""Reads a client's Responses request."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from atlas_core.calls import prompts
from atlas_core.calls.prompts import optional, read_cache_mark, refuse, required
from atlas_core.messages import (
    Document,
    Image,
    Message,
    Part,
    ProviderState,
    ReasoningPart,
    Request,
    TextPart,
    ToolCall,
    ToolSpec,
)
from atlas_core.providers.protocols.fields import Fields
from atlas_core.providers.protocols.reading import (
    GATEWAY,
    MOST_TOKENS,
    RequestReader,
    flat_name,
    json_format,
)
from atlas_core.providers.wire import Json

_MADE_BY_GATEWAY = re.compile(rf"[a-z]+_{GATEWAY}[0-9a-f]+")
_CALL_FIELDS = {"type", "call_id", "name", "namespace", "arguments", "input", "status"}
_PART_FIELDS = {"type", "text", "image_url", "detail", "file_data", "file_url", "filename"}
#: Items that stand for a user's words or a client's tool, so that an answer needs them.
_NEEDED = re.compile(r"compaction|.*_output|.*_response|.*message")


class ResponsesReader(RequestReader):
    """A run of the model's own items becomes one assistant's message."""

    protocol = "openai_responses"
    beta_headers = ("openai-beta",)

    @staticmethod
    def state_name(data: Json) -> str | None:
        return data["id"] if isinstance(data.get("id"), str) else None

    @staticmethod
    def is_reference(data: Json) -> bool:
        return not (data.get("encrypted_content") or data.get("content"))

    def request(self) -> Request:
        fields = self.fields
        if fields.optional("background", bool):
            refuse("background", "is not supported, since the gateway keeps no running response")
        self.user = fields.user()
        # The gateway itself stores responses.
        fields.optional("store", bool)
        fields.optional("stream_options", dict)
        for name in fields.strings("include"):
            if name.endswith("logprobs"):
                self.required.append("include")
            elif name != "reasoning.encrypted_content":
                self.hints["include"] = None
        self._tools = [spec for tool in fields.objects("tools") for spec in self._tool(tool)]
        messages = tuple(self._messages())
        reasoning = Fields(fields.optional("reasoning", dict) or {}, "reasoning")
        text = Fields(fields.optional("text", dict) or {}, "text")
        if (verbosity := text.optional("verbosity", str)) not in (None, "medium"):
            self.hints["verbosity"] = verbosity
        request = Request(
            messages,
            tuple(self._tools),
            tool_choice=self._tool_choice(),
            parallel_tool_calls=fields.optional("parallel_tool_calls", bool),
            json_format=json_format(text.table("format")) if "format" in text else None,
            max_output_tokens=fields.number("max_output_tokens", 1, MOST_TOKENS),
            temperature=fields.number("temperature", 0.0, 2.0),
            top_p=fields.number("top_p", 0.0, 1.0),
            reasoning_effort=reasoning.optional("effort", str),
        )
        self.note_hints(reasoning.rest(), ("summary", "generate_summary"), "reasoning")
        self.note_hints(text.rest(), (), "text")
        return request

    def _tool(self, tool: Fields, namespace: str | None = None) -> Iterator[ToolSpec]:
        match tool.required("type", str):
            case "function":
                yield self.function_tool(tool, namespace)
            case "custom":
                yield self.freeform_tool(tool, namespace)
            case "namespace" if namespace is None:
                name, about = tool.required("name", str), tool.optional("description", str)
                for spec in (s for each in tool.objects("tools") for s in self._tool(each, name)):
                    yield replace(spec, description=f"{spec.description}\n\n{about or ''}".strip())
            case _:
                self.hosted_tool(tool.source, tool.path)

    def _tool_choice(self) -> str | None:
        value = self.fields.optional("tool_choice", str, dict)
        if not isinstance(value, dict):
            return self.tool_mode(value, self._tools)
        choice = Fields(value, "tool_choice")
        kind = choice.required("type", str)
        if kind in ("function", "custom"):
            name = flat_name(choice.optional("namespace", str), choice.required("name", str))
            return self.forced_tool(name, self._tools, "tool_choice.name")
        if kind == "allowed_tools":
            allowed = [each.optional("name", str) for each in choice.objects("tools")]
            self._tools = [tool for tool in self._tools if tool.name in allowed]
            return self.tool_mode(choice.optional("mode", str), self._tools)
        self.required.append("tool_choice")
        return None

    def _messages(self) -> Iterator[Message]:
        if instructions := self.fields.optional("instructions", str):
            yield Message("system", instructions)
        items = self.fields.optional("input", str, list)
        if not (items or instructions):
            refuse("input", "is required")
        if isinstance(items, str):
            items = [{"role": "user", "content": items}]
        turn: list[Part] = []
        for index, item in enumerate(items or ()):
            read = self._item(item, f"input[{index}]")
            if isinstance(read, list):
                turn += read
                continue
            if turn:
                yield Message("assistant", parts=turn)
                turn = []
            yield read
        if turn:
            yield Message("assistant", parts=turn)

    def _item(self, item: Any, path: str) -> Message | list[Part]:
        """A message, or parts of the assistant's turn."""
        if not isinstance(item, dict):
            refuse(path, "must be an object")
        match kind := optional(item, "type", str, path) or "message":
            case "message":
                return self._message(item, path)
            case "reasoning":
                blocks = optional(item, "summary", list, path) or ()
                text = "\n\n".join(required(b, "text", str, f"{path}.summary") for b in blocks)
                return [ReasoningPart(text, state=self._state(item, {"status"}, summary=[]))]
            case "function_call" | "custom_tool_call":
                call, state = _call(item, path), self._state(item, _CALL_FIELDS)
                self.tool_names[call.id] = call.name
                return [replace(call, state=state) if state else call]
            case "function_call_output" | "custom_tool_call_output":
                parts = self._content(item.get("output"), f"{path}.output")
                call_id = optional(item, "call_id", str, path)
                name = self.tool_names.get(call_id)
                return Message("tool", parts=parts, tool_call_id=call_id, tool_name=name)
        if item.keys() <= {"type", "id", "status"} and (name := self.state_name(item)):
            self.references[name] = f"{path}.id"  # Its content is stored at the provider.
        if kind in ("additional_tools", "tool_search_output"):
            added = Fields(item, path).objects("tools")
            self._tools += [spec for tool in added for spec in self._tool(tool)]
        elif _NEEDED.fullmatch(kind):
            return Message("user", parts=[self.native_part(item, path)])
        return [self.native_part(item, path, optional=True)]

    def _message(self, item: Json, path: str) -> Message | list[Part]:
        role = prompts.ROLES.get(required(item, "role", str, path))
        if role is None or role == "tool":
            refuse(f"{path}.role", 'must be "user", "assistant", "system" or "developer"')
        parts = self._content(item.get("content"), f"{path}.content")
        if role != "assistant":
            return Message(role, parts=parts)
        text = "".join(part.text for part in parts if isinstance(part, TextPart))
        return [TextPart(text, state=self._state(item, {"type", "role", "content", "status"}))]

    def _state(self, item: Json, known: set[str], **defaults: Any) -> ProviderState | None:
        state = self.own_fields(item, known)
        if state is None:
            return None
        made_up = _MADE_BY_GATEWAY.fullmatch(self.state_name(item) or "")
        return ProviderState(self.protocol, GATEWAY if made_up else None, defaults | state.data)

    def _content(self, content: Any, path: str) -> list[Part]:
        if isinstance(content, str):
            return [TextPart(content)] if content else []
        if not isinstance(content, list):
            refuse(path, "must be a string or a list of parts")
        return [self._part(part, f"{path}[{n}]") for n, part in enumerate(content)]

    def _part(self, part: Any, path: str) -> Part:
        kind = required(part, "type", str, path)
        read: TextPart | Image | Document
        if kind in ("output_text", "refusal"):
            return TextPart(required(part, "refusal" if kind == "refusal" else "text", str, path))
        if kind in ("input_text", "text"):
            read = TextPart(required(part, "text", str, path))
        elif part.get("file_id") or kind not in ("input_image", "input_file"):
            return self.native_part(part, path)
        elif kind == "input_image":
            read = prompts.read_image(part, "image_url", path)
        elif url := optional(part, "file_url", str, path):
            read = Document(url=url)
        else:
            read = prompts.read_file(part, path)
        state = self.own_fields(part, _PART_FIELDS)
        return replace(read, cache=read_cache_mark(part, path), state=state) if state else read


def _call(item: Json, path: str) -> ToolCall:
    call_id = required(item, "call_id", str, path)
    name = flat_name(optional(item, "namespace", str, path), required(item, "name", str, path))
    if item["type"] == "custom_tool_call":
        return ToolCall(call_id, name, {"input": required(item, "input", str, path)})
    return prompts.written_call(call_id, name, required(item, "arguments", str, path))
