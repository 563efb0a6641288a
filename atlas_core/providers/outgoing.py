"""Makes the body that one model gets: translated, or passed through from a gateway client."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from operator import attrgetter, is_not
from typing import Any

from atlas_core.messages import Message, NativePart, NativeRequest, Request
from atlas_core.providers.capabilities import lacking_options
from atlas_core.providers.hints import (
    HINT_OPTIONS,
    HISTORY_HINTS,
    FieldPath,
    RefusedHints,
    without_history_hint,
)
from atlas_core.providers.prompt_cache import with_cache_mark
from atlas_core.providers.protocols.base import Target, WireProtocol, asking_for_json
from atlas_core.providers.protocols.reading import REQUIRED_FIELDS
from atlas_core.providers.wire import Json, dig, dumps

_NOT_OPTIONS = ("messages", "extra_body", "omit", "native")
_options_of = attrgetter(*(each.name for each in fields(Request) if each.name not in _NOT_OPTIONS))
_NO_HISTORY = (Message("user", "JSON"),)


@dataclass(slots=True)
class OutgoingRequest:
    """A request for text, in its model's protocol."""

    body: Json
    #: The client's own headers, where its request passes through.
    headers: Mapping[str, str] | None
    #: The names of the hints that were left out.
    dropped: tuple[str, ...]


def write_request(
    protocol: WireProtocol, target: Target, request: Request, stream: bool, refused: RefusedHints
) -> OutgoingRequest:
    """Leaves out the hints that the protocol lacks, and those that the model refuses."""
    wants_reasoning = request.reasoning_effort not in (None, "none")
    request = target.profile.fitted(request)
    if request.cache_prompt:
        request = with_cache_mark(request, target)
    outgoing = _write(protocol, target, request, stream)
    if not (refused or request.omit or wants_reasoning):
        return outgoing
    dropped = []
    for name in HISTORY_HINTS:
        unwanted = name in request.omit or refused.has(target.model, name)
        if unwanted and b'"%s"' % name.encode() in dumps(outgoing.body):
            request = without_history_hint(request, name)
            outgoing = _write(protocol, target, request, stream)
            dropped.append(name)
    paths = hint_paths(protocol, target, request)
    asks = (dig(outgoing.body, *paths[n]) for n in ("reasoning_effort", "thinking") if n in paths)
    if wants_reasoning and not any(asks):
        dropped.append("reasoning_effort")
    for name, path in paths.items():
        value = dig(outgoing.body, *path)
        if value is not None and (name in request.omit or refused.has(target.model, name, value)):
            outgoing.body = _without(outgoing.body, path)
            dropped.append(name)
    outgoing.dropped = tuple(dict.fromkeys((*outgoing.dropped, *dropped)))
    return outgoing


def hint_paths(protocol: WireProtocol, target: Target, request: Request) -> dict[str, FieldPath]:
    """Where each hint that the request may hold lies in its body."""
    names = list(request.extra_body or ())
    if request.native and request.native.protocol == protocol.name:
        names += [*request.native.hints, "store", "user", "safety_identifier"]
    own = {name: (name,) for name in names if name not in REQUIRED_FIELDS}
    return own | dict(protocol.hint_paths(target.preset))


def _write(
    protocol: WireProtocol, target: Target, request: Request, stream: bool
) -> OutgoingRequest:
    native, headers = request.native, None
    dropped = [
        name for name in lacking_options(protocol, target.preset, request) if name in HINT_OPTIONS
    ]
    if dropped:
        unset: dict[str, Any] = dict.fromkeys(dropped)
        request = replace(request, **unset)
    if native and native.protocol == protocol.name:
        if native.tool_forms:
            target = replace(target, tool_forms=native.tool_forms)
        body, headers = _passed_through(protocol, target, request, native, stream), native.headers
        dropped += native.withheld
    else:
        body = _encoded(protocol, target, request, stream)
        dropped += dict.fromkeys(_lost_in_messages(protocol, target, request))
        paths = protocol.hint_paths(target.preset) if native else {}
        for name, value in native.hints.items() if native else ():
            if value is None or name not in paths or name in HINT_OPTIONS:
                dropped.append(name)
            else:
                body = _merged(body, _nested(paths[name], value))
    for name, value in (request.extra_body or {}).items():
        path = protocol.hint_paths(target.preset).get(name, (name,))
        body = _merged(body, _nested((name,) if name in HINT_OPTIONS else path, value))
    return OutgoingRequest(body, headers, tuple(dropped))


def _encoded(protocol: WireProtocol, target: Target, request: Request, stream: bool) -> Json:
    if not target.preset.takes_named_tool:
        named = tuple(tool for tool in request.tools if tool.name == request.tool_choice)
        request = replace(request, tools=named, tool_choice="required") if named else request
    if not target.profile.structured_output:
        messages = request.messages
        if request.json_format:
            messages = asking_for_json(request, with_schema=True)
        tools = tuple(replace(tool, strict=False) for tool in request.tools)
        request = replace(request, messages=messages, json_format=None, tools=tools)
    return protocol.encode(request, target, stream)


def _lost_in_messages(protocol: WireProtocol, target: Target, request: Request) -> Iterator[str]:
    marked = any(tool.cache for tool in request.tools)
    for message in request.messages:
        for part in (*message.parts, *message.content) if message.role == "tool" else message.parts:
            marked = marked or part.cache is not None
            if isinstance(part, NativePart) and not target.state_of(part):
                yield f"messages.{part.state.data.get('type')}"
    if marked and not protocol.takes_cache_marks(target.preset):
        yield "cache_control"


def _passed_through(
    protocol: WireProtocol, target: Target, request: Request, native: NativeRequest, stream: bool
) -> Json:
    """The client's body, with what middleware or a budget has changed, and what this model needs.

    The history is written anew only where it must be, which a long request seldom does.
    """
    assert protocol.pass_through
    rules, body, parsed = protocol.pass_through, dict(native.body), native.parsed
    if _options_of(request) != _options_of(parsed):
        before, after = (
            _encoded(protocol, target, replace(each, messages=_NO_HISTORY), stream)
            for each in (parsed, request)
        )
        body = _with_changes(body, before, after)
    rewritten = set(rules.unfit_fields(body, request, target))
    if request.tool_choice in [tool.name for tool in request.tools]:
        rewritten.update(() if target.preset.takes_named_tool else ("tools", "tool_choice"))
    if _is_changed(request, parsed) or _is_foreign(request, target, rules.call_id(target.preset)):
        rewritten.update(rules.history_fields)
    if rewritten:
        encoded = _encoded(protocol, target, request, stream)
        body = {name: value for name, value in body.items() if name not in rewritten}
        body |= {name: value for name, value in encoded.items() if name in rewritten}
    body["model"] = target.model
    if stream != bool(body.get("stream")):
        body["stream"] = stream
    rules.adapt(body, request, target)
    return body


def _is_changed(request: Request, parsed: Request) -> bool:
    if request.json_format != parsed.json_format or len(request.messages) != len(parsed.messages):
        return True
    return any(map(is_not, request.messages, parsed.messages))


def _is_foreign(request: Request, target: Target, call_id: str | None) -> bool:
    """Whether another model has left state or call ids in the history that this one refuses."""
    turns = [message for message in request.messages if message.role == "assistant"]
    if any(part.state and not target.state_of(part) for turn in turns for part in turn.parts):
        return True
    if call_id is None:
        return False
    ids = [call.id for turn in turns for call in turn.tool_calls]
    return len(set(ids)) < len(ids) or not all(map(re.compile(call_id).fullmatch, ids))


def _with_changes(body: Json, before: Json, after: Json) -> Json:
    """A copy of `body`, changed wherever `after` differs from `before`."""
    body = dict(body)
    for name in before.keys() | after.keys():
        old, new, sent = before.get(name), after.get(name), body.get(name)
        if old == new:
            continue
        if all(isinstance(each, dict) for each in (old or {}, new or {}, sent)):
            body[name] = _with_changes(body[name], old or {}, new or {})
        else:
            body[name] = new
        if body[name] is None or (new is None and not body[name]):
            del body[name]
    return body


def _nested(path: FieldPath, value: Any) -> Json:
    return {path[0]: _nested(path[1:], value) if path[1:] else value}


def _merged(body: Json, more: Mapping[str, Any]) -> Json:
    body = dict(body)
    for name, value in more.items():
        both = isinstance(value, Mapping) and isinstance(body.get(name), dict)
        body[name] = _merged(body[name], value) if both else value
    return body


def _without(body: Json, path: FieldPath) -> Json:
    inner = _without(body[path[0]], path[1:]) if path[1:] else None
    return body | {path[0]: inner} if inner else {k: v for k, v in body.items() if k != path[0]}
