"""Turns the prompts that people write into messages: strings, and dicts in OpenAI's shape."""

import base64
import mimetypes
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NoReturn

from atlas_core.common import limits
from atlas_core.common.exact_json import loads_exactly
from atlas_core.errors import InvalidRequestError
from atlas_core.messages import CacheMark, Document, Image, Message, Part, Role, TextPart, ToolCall

Prompt = str | Sequence[Message | Mapping[str, Any]]
#: Reads one element of a message's content or of its tool calls, given its path.
PartReader = Callable[[Any, str], Part]
#: The tools' names by the ids of the calls read so far. A result gets its name from this while it
#: is read, since naming it afterwards would copy the message.
ToolNames = dict[str | None, str]
MessageReader = Callable[[Any, str, ToolNames], Message]

ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
}
_OBJECT = (dict, Mapping)  # The test for a Mapping is slow, so dict comes first.
_DETAILS = ("auto", "low", "high", "original")
_JSON_TYPES: dict[type, str] = {str: "a string", list: "a list", dict: "an object"}


def to_messages(
    prompt: Prompt, images: Sequence[Image] = (), documents: Sequence[Document] = ()
) -> tuple[Message, ...]:
    """`images` and `documents` join the last message. An error's `code` is the path at fault."""
    if images and not all(isinstance(image, Image) for image in images):
        refuse("images", 'must be a list of Image, such as [Image(data, "image/png")]')
    if documents and not (
        isinstance(documents, Sequence) and all(isinstance(each, Document) for each in documents)
    ):
        refuse("documents", 'must be a list such as [Document(data, "application/pdf")]')
    if isinstance(prompt, str):
        messages = [Message("user", prompt)]
    else:
        messages = read_messages(prompt, read_message, {})
    if images or documents:
        last = messages[-1]
        messages[-1] = replace(last, parts=(*last.content, *images, *documents))
    return tuple(messages)


def read_messages(items: object, read: MessageReader, names: ToolNames) -> list[Message]:
    """A list of messages. Their calls are added to `names`, and each result must answer one."""
    if not isinstance(items, list | tuple) or not items:
        refuse("messages", "must be a string or a list of at least one message")
    if len(items) > limits.PROMPT_MESSAGES:
        refuse("messages", f"must hold at most {limits.PROMPT_MESSAGES:,} messages")
    messages = []
    for index, item in enumerate(items):
        message = item if isinstance(item, Message) else read(item, f"messages[{index}]", names)
        for call in message.tool_calls:
            names[call.id] = call.name
        if message.role == "tool" and message.tool_name is None:
            if message.tool_call_id not in names:
                refuse(f"messages[{index}].tool_call_id", "answers no earlier tool call")
            message = replace(message, tool_name=names[message.tool_call_id])
        messages.append(message)
    return messages


def refuse(path: str, cause: str) -> NoReturn:
    """Raises the `InvalidRequestError` that names the field at `path`."""
    raise InvalidRequestError(f"{path} {cause}.", code=path)


def required(table: object, key: str, kind: type, path: str) -> Any:
    """The field `key` of the object at `path`, which must be of this kind."""
    value = table.get(key) if isinstance(table, _OBJECT) else None
    if not isinstance(value, kind):
        refuse(f"{path}.{key}", f"must be {_JSON_TYPES[kind]}")
    return value


def optional(table: Mapping[str, Any], key: str, kind: type, path: str) -> Any:
    """Like `required`, but None for a field that is null or left out."""
    return None if table.get(key) is None else required(table, key, kind, path)


def read_part(part: Any, path: str) -> Part:
    """One element of a message's content."""
    if not isinstance(part, dict) and isinstance(part, TextPart | Image | Document):
        return part
    kind = required(part, "type", str, path)
    cache = read_cache_mark(part, path)
    if kind == "text":
        return TextPart(required(part, "text", str, path), cache=cache)
    if kind not in ("image_url", "file", "input_audio"):
        refuse(f"{path}.type", 'must be "text", "image_url", "file" or "input_audio"')
    source, path = required(part, kind, dict, path), f"{path}.{kind}"
    if kind == "image_url":
        return replace(read_image(source, "url", path), cache=cache)
    if kind == "file":
        return replace(read_file(source, path), cache=cache)
    audio = from_base64(required(source, "data", str, path), f"{path}.data")
    return Document(audio, f"audio/{required(source, 'format', str, path)}", cache=cache)


def read_tool_call(call: Any, path: str) -> ToolCall:
    """One element of a message's tool calls."""
    call_id, function = required(call, "id", str, path), required(call, "function", dict, path)
    path = f"{path}.function"
    name = required(function, "name", str, path)
    return written_call(call_id, name, required(function, "arguments", str, path))


def read_message(
    item: Any,
    path: str,
    names: ToolNames,
    part: PartReader = read_part,
    call: Callable[[Any, str], ToolCall] = read_tool_call,
) -> Message:
    """A message from a dict, whose content is read by `part` and whose tool calls by `call`."""
    if not isinstance(item, _OBJECT):
        refuse(path, 'must be a message, such as {"role": "user", "content": "Hello"}')
    role = ROLES.get(required(item, "role", str, path))
    if role is None:
        refuse(f"{path}.role", f"must be one of {', '.join(ROLES)}")
    content = item.get("content")
    if isinstance(content, list):
        content = [part(each, f"{path}.content[{n}]") for n, each in enumerate(content)]
    elif content is None and role == "assistant":
        content = ""
    elif not isinstance(content, str):
        refuse(f"{path}.content", "must be a string or a list of parts")
    calls = []
    if item.get("tool_calls"):
        if role != "assistant":
            refuse(f"{path}.tool_calls", "belongs to the assistant's messages")
        for n, each in enumerate(required(item, "tool_calls", list, path)):
            calls.append(call(each, f"{path}.tool_calls[{n}]"))
    cache = read_cache_mark(item, path) if content or calls else None
    call_id = required(item, "tool_call_id", str, path) if role == "tool" else None
    if isinstance(content, str):
        if cache is None:
            return Message(role, content, (), calls, call_id, names.get(call_id))
        content = [TextPart(content)] if content else []
    parts = [*content, *calls]
    if cache:
        parts[-1] = replace(parts[-1], cache=cache)
    return Message(role, parts=parts, tool_call_id=call_id, tool_name=names.get(call_id))


def read_cache_mark(table: Mapping[str, Any], path: str) -> CacheMark | None:
    """The mark on a part, a message or a tool, in Anthropic's words or OpenAI's."""
    for name in ("cache_control", "prompt_cache_breakpoint"):
        if table.get(name) is not None:
            mark = required(table, name, dict, path)
            return CacheMark(optional(mark, "ttl", str, f"{path}.{name}"))
    return None


def read_image(source: Mapping[str, Any], key: str, path: str) -> Image:
    """The image whose address, or data: URL, is the field `key`."""
    url, detail = required(source, key, str, path), source.get("detail")
    if detail not in (None, *_DETAILS):
        refuse(f"{path}.detail", f"must be one of {', '.join(_DETAILS)}")
    detail = None if detail == "auto" else detail
    if url.startswith(("http://", "https://")):
        return Image(url=url, detail=detail)
    head, found, encoded = url.partition(";base64,")
    if not found or not head.startswith("data:image/"):
        refuse(f"{path}.{key}", "must be an http(s) address or a base64 data: URL")
    return Image(from_base64(encoded, f"{path}.{key}"), head.removeprefix("data:"), detail=detail)


def read_file(source: Mapping[str, Any], path: str) -> Document:
    """The document in the field `file_data`: a data: URL, bare base64, or an address."""
    name = optional(source, "filename", str, path)
    data = required(source, "file_data", str, path)
    media_type = mimetypes.guess_type(name or "")[0] or "application/pdf"
    if data.startswith(("http://", "https://")):
        return Document(media_type=media_type, url=data, name=name)
    if data.startswith("data:"):
        media_type, _, data = data.removeprefix("data:").partition(";base64,")
    return Document(from_base64(data, f"{path}.file_data"), media_type, name=name)


def from_base64(encoded: str, path: str) -> bytes:
    """The bytes of the field at `path`."""
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        data = b""
    if not data:
        refuse(path, "must hold base64 data")
    return data


def written_call(call_id: str, name: str, arguments: str) -> ToolCall:
    """A call from arguments written as JSON; nothing at all means no arguments."""
    try:
        decoded = loads_exactly(arguments) if arguments.strip() else {}
    except ValueError:
        decoded = None
    if isinstance(decoded, dict):
        return ToolCall(call_id, name, decoded)
    return ToolCall(call_id, name, {}, broken_arguments=arguments)
