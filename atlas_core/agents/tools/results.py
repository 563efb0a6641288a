"""What a tool returns, as the parts that a model gets."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic_core import to_json

from atlas_core.common import limits
from atlas_core.messages import Document, Image, TextPart

Attachment = Image | Document
ResultPart = TextPart | Image | Document

#: Tools' files in one result, and in one request. Providers take about 32 MB, as base64.
FILE_BYTES = 20 * limits.MIB

#: How the files that every protocol takes begin.
_SIGNATURES = {
    "image/png": re.compile(rb"\x89PNG\r\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF.{4}WEBP", re.DOTALL),
    "application/pdf": re.compile(rb"%PDF-\d"),
}


def parts_of(result: object) -> tuple[ResultPart, ...]:
    """A list that holds a part is read item by item. Any other value is one part."""
    if isinstance(result, list | tuple) and any(isinstance(each, ResultPart) for each in result):
        items: Sequence[object] = result
    else:
        items = [result]
    parts, room = [], FILE_BYTES
    for part in map(_part, items):
        if isinstance(part, Attachment):
            if len(part.data) > room:
                part = left_out(part, f"a result's limit is {FILE_BYTES // limits.MIB} MiB")
            else:
                room -= len(part.data)
        parts.append(part)
    return tuple(parts)


def text_of(parts: Sequence[ResultPart]) -> str:
    """The text parts, on lines of their own."""
    return "\n".join(part.text for part in parts if isinstance(part, TextPart))


def attachments_of(parts: Sequence[ResultPart]) -> tuple[Attachment, ...]:
    """The images and documents."""
    return tuple(part for part in parts if isinstance(part, Attachment))


def left_out(file: Attachment, why: str) -> TextPart:
    """The note that stands in a file's place."""
    return TextPart(f"[A file of the type {file.media_type[:100]} is left out: {why}.]")


def _part(item: object) -> ResultPart:
    if isinstance(item, TextPart):
        return item
    if isinstance(item, Attachment):
        return _checked(item)
    if item is None:
        return TextPart("Done.")
    if isinstance(item, bytes):
        if media_type := _media_type(item):
            return (Image if media_type.startswith("image/") else Document)(item, media_type)
        return TextPart(item.decode(errors="replace"))
    return TextPart(item if isinstance(item, str) else to_json(item, fallback=str).decode())


def _checked(file: Attachment) -> ResultPart:
    """The file with its true media type, or a note in its place if providers would refuse it."""
    data: object = file.data
    if not isinstance(data, bytes | bytearray):
        raise TypeError(f"{type(file).__name__} takes the file's bytes, not {type(data).__name__}.")
    if not (data or file.url):
        return left_out(file, "it is empty")
    file = replace(file, data=bytes(data), media_type=_media_type(file.data) or file.media_type)
    if isinstance(file, Image) and not file.url and file.media_type not in _SIGNATURES:
        return left_out(file, "models take PNG, JPEG, GIF and WebP images")
    return file


def _media_type(data: bytes) -> str | None:
    return next((name for name, start in _SIGNATURES.items() if start.match(data)), None)
