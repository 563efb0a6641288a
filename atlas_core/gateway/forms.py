"""Reads a request that uploads a recording as a multipart form."""

import asyncio
from collections.abc import AsyncGenerator
from pathlib import PurePosixPath
from typing import NamedTuple

from python_multipart.exceptions import FormParserError
from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from atlas_core.calls.prompts import refuse
from atlas_core.common.limits import MIB
from atlas_core.gateway.exchange import BODY_BYTES, Refusal
from atlas_core.providers.wire import Json

FORM_FIELDS = 256
FIELD_BYTES = 4 * MIB

_CHUNK_BYTES = 16 * 1024
#: Where a format has its mark, the mark, and the format.
_SIGNATURES = (
    (8, b"WAVE", "audio/wav"),
    (0, b"OggS", "audio/ogg"),
    (0, b"fLaC", "audio/flac"),
    (0, b"\x1a\x45\xdf\xa3", "audio/webm"),
    (4, b"ftyp", "audio/mp4"),
    (0, b"ID3", "audio/mpeg"),
    *((0, bytes((0xFF, second)), "audio/mpeg") for second in b"\xfb\xfa\xf3\xf2\xe3\xe2"),
)
_SUFFIXES = {
    **{f".{name}": f"audio/{name}" for name in ("wav", "ogg", "flac", "webm", "aac", "aiff")},
    **dict.fromkeys((".mp3", ".mpeg", ".mpga"), "audio/mpeg"),
    **dict.fromkeys((".m4a", ".mp4"), "audio/mp4"),
}


class Upload(NamedTuple):
    """A form's one file."""

    data: bytes
    name: str
    #: As the client states it, which is often just "application/octet-stream".
    media_type: str

    def audio_type(self) -> str:
        """The format by its content, or else by what the client says. Providers go by this."""
        marked = (kind for at, mark, kind in _SIGNATURES if self.data.startswith(mark, at))
        stated = self.media_type.startswith(("audio/", "video/")) and self.media_type
        kind = next(marked, stated) or _SUFFIXES.get(PurePosixPath(self.name.lower()).suffix)
        if not kind:
            refuse("file", "must be a recording, such as an MP3, WAV, M4A, Ogg, FLAC or WebM file")
        return kind


class _InMemoryParser(MultiPartParser):
    spool_max_size = BODY_BYTES


async def read_form(content_type: str, body: bytes) -> tuple[Json, Upload]:
    """The fields and the file. A field whose name ends in [] is a list. Raises `Refusal`."""
    if not content_type.lower().startswith("multipart/form-data"):
        message = "Send the recording as multipart/form-data, in the field `file`."
        raise Refusal(400, "invalid_request", message)
    parser = _InMemoryParser(
        # The parser would take the name of any Python codec, and some of those are very slow.
        Headers({"content-type": f"{content_type}; charset=utf-8"}),
        _chunks(body),
        max_files=1,
        max_fields=FORM_FIELDS,
        max_part_size=FIELD_BYTES,
    )
    try:
        form = await parser.parse()
    except (MultiPartException, FormParserError) as error:
        message = f"The form cannot be read: {str(error)[:200]}"
        raise Refusal(400, "invalid_request", message) from None
    try:
        if not isinstance(file := form.get("file"), UploadFile):
            refuse("file", "is required, and must be a file with a name")
        fields = {
            name: form.getlist(name) if name.endswith("[]") else form[name]
            for name in form
            if name != "file"
        }
        return fields, Upload(await file.read(), file.filename or "", file.content_type or "")
    finally:
        await form.close()


async def _chunks(body: bytes) -> AsyncGenerator[bytes, None]:
    """The body in chunks. Other calls on the event loop can run between them."""
    for start in range(0, len(body), _CHUNK_BYTES):
        yield body[start : start + _CHUNK_BYTES]
        await asyncio.sleep(0)
