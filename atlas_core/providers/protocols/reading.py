"""What the protocols' readers of a client's request share."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Set
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from atlas_core.calls.prompts import ToolNames, refuse
from atlas_core.messages import (
    JsonFormat,
    NativePart,
    NativeRequest,
    ProviderState,
    Request,
    ToolForm,
    ToolSpec,
)
from atlas_core.messages.native import OnSent
from atlas_core.providers.protocols.fields import Fields
from atlas_core.providers.wire import Json

#: Stands for the model in what the gateway wrote itself, so that no provider gets it back.
GATEWAY = "atlas"
TOOL_MODES = ("auto", "none", "required")
MOST_TOKENS = 2**31 - 1
#: Fields without which the answer would be wrong. They are never left out.
REQUIRED_FIELDS = frozenset(
    {
        *("n", "logprobs", "top_logprobs", "modalities", "audio", "functions", "function_call"),
        *("moderation", "inference_geo", "conversation", "prompt", "thread", "resumption"),
        *("grammar", "json_schema", "structured_outputs", "guided_json", "guided_regex"),
        *("guided_choice", "guided_grammar"),
    }
)

#: Values that ask for what happens anyway.
_DEFAULTS: dict[str, tuple[object, ...]] = {
    "n": (1,),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "store": (False,),
    "background": (False,),
    "modalities": (["text"],),
    "service_tier": ("auto", "default"),
    "verbosity": ("medium",),
    "truncation": ("disabled",),
}
#: With these a provider would choose other models, which the client's key may not allow.
_ROUTING_FIELDS = ("models", "fallbacks")
_REFERENCE_FIELDS = frozenset(
    {
        *("file_id", "file_ids", "vector_store_ids", "container", "container_id"),
        *("conversation", "prompt", "thread", "audio", "tunnel_id"),
    }
)
#: A schema's or a model's own JSON, in which a field's name means nothing to the provider.
_CALLERS_JSON = frozenset({"parameters", "input_schema", "output_schema", "input", "arguments"})
_FREEFORM = {
    "type": "object",
    "properties": {"input": {"type": "string", "description": "The tool's whole input, as text."}},
    "required": ["input"],
}


@dataclass(frozen=True, slots=True)
class ClientRequest:
    """A client's request for text, read."""

    #: The chain or model that it names.
    target: str
    request: Request
    stream: bool
    user: str | None
    #: The ids of what it uses in the provider's account, each with its parameter.
    references: Mapping[str, str]


class RequestReader(ABC):
    """Reads one request. Raises `InvalidRequestError`, whose `code` is the path at fault."""

    protocol: ClassVar[str]
    #: The client's headers that go on to a model of this protocol, and are hints for the others.
    beta_headers: ClassVar[tuple[str, ...]] = ()
    #: Those that go on, and mean nothing to the others.
    version_headers: ClassVar[tuple[str, ...]] = ()

    def __init__(self, body: Json, headers: Mapping[str, str] | None = None) -> None:
        self.body = body
        self.fields = Fields(body)
        self.user: str | None = None
        #: See `NativeRequest`.
        self.hints: dict[str, Any] = {}
        self.required: list[str] = []
        self.tool_forms: dict[str, ToolForm] = {}
        self.hosted_tools = 0
        self.references: dict[str, str] = {}
        self.tool_names: ToolNames = {}
        self._headers = headers or {}

    @abstractmethod
    def request(self) -> Request:
        """Takes from `fields` all that a `Request` can hold."""

    @staticmethod
    def state_name(data: Json) -> str | None:
        """The name under which `AnswerWriter.records` says who issued this reasoning state."""
        return None

    @staticmethod
    def is_reference(data: Json) -> bool:
        """Whether this reasoning state only points at what the provider has stored."""
        return False

    def read(self, on_sent: OnSent | None = None) -> ClientRequest:
        """The whole request. What `request` has left over becomes hints."""
        target = self.fields.required("model", str)
        stream = self.fields.optional("stream", bool) or False
        request = self.request()
        for name, value in self.fields.rest().items():
            if value in ({}, []) or value in _DEFAULTS.get(name, ()):
                continue
            if name in _REFERENCE_FIELDS:
                self.note_references({name: value}, name)
            if name in REQUIRED_FIELDS:
                self.required.append(name)
            else:
                self.hints.setdefault(name, value)
        names = (*self.beta_headers, *self.version_headers)
        headers = {name: self._headers[name] for name in names if name in self._headers}
        for name, value in headers.items():
            if not (value.isascii() and value.isprintable()):
                refuse(name, "must hold only printable ASCII")
        self.hints |= dict.fromkeys(name for name in self.beta_headers if name in headers)
        native = NativeRequest(
            protocol=self.protocol,
            body={name: value for name, value in self.body.items() if name not in _ROUTING_FIELDS},
            parsed=request,
            headers=headers,
            hints=self.hints,
            required=tuple(self.required),
            withheld=tuple(name for name in _ROUTING_FIELDS if self.body.get(name)),
            tool_forms=self.tool_forms,
            hosted_tools=self.hosted_tools,
            on_sent=on_sent,
        )
        whole = replace(request, native=native)
        return ClientRequest(target, whole, stream, self.user or None, self.references)

    def own_fields(self, table: Json, known: Set[str]) -> ProviderState | None:
        """The fields of a part beyond the `known` ones, for the models of this protocol."""
        if table.keys() <= known:
            return None
        data = {name: value for name, value in table.items() if value and name not in known}
        return ProviderState(self.protocol, None, data) if data else None

    def note_hints(self, table: Json, known: Collection[str], prefix: str) -> None:
        """Notes the fields beyond the `known` ones, which other protocols cannot be given."""
        for name, value in table.items():
            if value and name not in known:
                self.hints[f"{prefix}.{name}"] = None

    def native_part(self, data: Json, path: str, *, optional: bool = False) -> NativePart:
        """A part that is kept as it is."""
        self.note_references(data, path)
        return NativePart(ProviderState(self.protocol, None, data), optional=optional)

    def hosted_tool(self, tool: Json, path: str) -> None:
        """Notes a tool that only this protocol's providers define."""
        self.hints[f"tools.{tool.get('type')}"] = None
        self.hosted_tools += 1
        self.note_references(tool, path)

    def note_references(self, value: Any, path: str) -> None:
        """Notes the ids in `value` of what is stored in the provider's account."""
        self.references |= dict.fromkeys(references_in(value), path)

    def function_tool(self, function: Fields, namespace: str | None = None) -> ToolSpec:
        """A tool in OpenAI's shape."""
        spec = ToolSpec(
            self._tool_name(function, namespace, freeform=False),
            function.optional("description", str) or "",
            function.optional("parameters", dict) or {"type": "object", "properties": {}},
            function.optional("strict", bool) or False,
        )
        self.note_hints(function.rest(), ("type", "cache_control"), "tools")
        return spec

    def freeform_tool(self, tool: Fields, namespace: str | None = None) -> ToolSpec:
        """A tool whose input is any text, as a function with that text as its one argument."""
        name = self._tool_name(tool, namespace, freeform=True)
        description = tool.optional("description", str) or ""
        form = tool.optional("format", dict) or {}
        grammar = form["grammar"] if isinstance(form.get("grammar"), dict) else form
        description += "\n\nPut the text for this tool in the argument `input`."
        if definition := grammar.get("definition"):
            description += f" It must fit this {grammar.get('syntax')} grammar:\n{definition}"
        return ToolSpec(name, description.strip(), _FREEFORM)

    def _tool_name(self, tool: Fields, namespace: str | None, *, freeform: bool) -> str:
        name: str = tool.required("name", str)
        flat = flat_name(namespace, name)
        if namespace or freeform:
            self.tool_forms[flat] = ToolForm(name, namespace, freeform)
        return flat

    def forced_tool(self, name: str, tools: Collection[ToolSpec], path: str) -> str | None:
        """`Request.tool_choice` for the tool of this name, which may be a hosted one."""
        if name in TOOL_MODES:
            refuse(path, f"cannot be {name!r}; rename the tool")
        if self.hosted_tools and all(tool.name != name for tool in tools):
            self.required.append("tool_choice")
            return None
        return name

    def tool_mode(self, mode: str | None, tools: Collection[ToolSpec]) -> str | None:
        """`Request.tool_choice` for a choice that names no tool."""
        if mode not in (None, *TOOL_MODES):
            refuse("tool_choice", 'must be "auto", "none", "required" or a tool')
        if mode == "required" and self.hosted_tools and not tools:
            self.required.append("tool_choice")
            return None
        return mode


def json_format(wanted: Fields, details: str | None = None) -> JsonFormat | None:
    """OpenAI's format of an answer. The schema lies in the field `details`, or beside `type`."""
    kind = wanted.choice("type", "text", "json_object", "json_schema")
    if kind != "json_schema":
        return JsonFormat() if kind == "json_object" else None
    fields = wanted.table(details) if details else wanted
    schema = fields.required("schema", dict)
    description, own = fields.optional("description", str), schema.get("description")
    if description and description != own:
        schema = {**schema, "description": f"{description}\n\n{own}" if own else description}
    name = fields.optional("name", str) or "answer"
    return JsonFormat(schema, name, fields.optional("strict", bool) or False)


def flat_name(namespace: str | None, name: str) -> str:
    """The name of a tool of a group, for the protocols that have no groups."""
    if not namespace:
        return name
    flat = re.sub(r"[^A-Za-z0-9_-]", "_", f"{namespace.rstrip('_')}__{name}")
    if len(flat) <= 64:
        return flat
    return f"{flat[:55]}_{hashlib.sha256(flat.encode()).hexdigest()[:8]}"


def references_in(value: Any, *, named: bool = False) -> Iterator[str]:
    """The ids of files, containers and the like in decoded JSON. `named` values are such ids."""
    if isinstance(value, str):
        if named and value != "auto":
            yield value
    elif isinstance(value, list):
        for item in value:
            yield from references_in(item, named=named)
    elif isinstance(value, dict):
        for name, item in value.items():
            if name == "skill_id" and value.get("type") != "anthropic":
                yield from references_in(item, named=True)
            elif name not in _CALLERS_JSON:
                is_id = name in _REFERENCE_FIELDS or (named and name.rpartition("_")[2] == "id")
                yield from references_in(item, named=is_id and name != "skill_id")
