"""Answers for the modalities other than text: small, valid and the same every time."""

import base64
import io
import math
import re
import struct
import wave
import zlib
from typing import Any

from atlas_core.messages import Usage
from atlas_core.providers.scripted import gemini, wire
from atlas_core.providers.scripted.received import Received
from atlas_core.providers.scripted.steps import Raw, Say
from atlas_core.providers.scripted.wire import Json

_DIMENSIONS = 64
_SAMPLE_RATE = 24_000


def answer(say: Say, received: Received) -> Raw:
    if received.protocol == "gemini":
        return Raw(body=_gemini(say, received))
    if received.operation == "speech":
        return Raw(body=_wav(_tone()), headers={"content-type": "audio/wav"})
    return Raw(body=_openai(say, received))


def voices(received: Received) -> Json:
    if received.protocol == "gemini":
        return {"voices": [{"name": "voices/scripted", "id": "scripted"}]}
    return {"items": [{"id": "scripted", "name": "scripted"}]}


def _openai(say: Say, received: Received) -> Json:
    usage = wire.usage_of(say, received) or Usage()
    if received.operation == "embedding":
        packed = received.json.get("encoding_format") == "base64"
        data = [
            {"object": "embedding", "index": index, "embedding": _pack(v) if packed else v}
            for index, v in enumerate(_vectors(say, received, received.json.get("dimensions")))
        ]
        body: Json = {"object": "list", "model": received.model, "data": data}
        counts = {"prompt_tokens": usage.input_tokens, "total_tokens": usage.input_tokens}
    else:
        picture = {"b64_json": _base64(_png(received.prompt))}
        drawn = {"created": 1, "data": [picture] * int(received.json.get("n", 1))}
        body = drawn if received.operation == "image" else {"text": say.whole_text}
        counts = {
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "total_tokens": usage.total_tokens,
        }
    return {**body, "usage": counts} if say.usage else body


def _gemini(say: Say, received: Received) -> Json:
    match received.operation:
        case "embedding":
            dimensions = received.json["requests"][0].get("outputDimensionality")
            return {"embeddings": [{"values": v} for v in _vectors(say, received, dimensions)]}
        case "image":
            data = {"mimeType": "image/png", "data": _base64(_png(received.prompt))}
        case "speech":
            data = {
                "mimeType": f"audio/L16;codec=pcm;rate={_SAMPLE_RATE}",
                "data": _base64(_tone()),
            }
        case _:
            return gemini.answer(say, received)
    return gemini.finished([{"inlineData": data}], say, received)


def _vectors(say: Say, received: Received, dimensions: int | None) -> Any:
    return say.vectors or [_vector(text, dimensions or _DIMENSIONS) for text in received.inputs]


def _vector(text: str, dimensions: int) -> list[float]:
    """A unit vector of hashed words, so that texts which share words lie close together."""
    counts = [0] * dimensions
    for word in re.findall(r"\w+", text.lower()) or [""]:
        counts[zlib.crc32(word.encode()) % dimensions] += 1
    length = math.hypot(*counts)
    return [count / length for count in counts]


def _pack(vector: list[float]) -> str:
    return _base64(struct.pack(f"<{len(vector)}f", *vector))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _png(prompt: str, side: int = 64) -> bytes:
    """A square whose colour depends on the prompt."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    row = b"\0" + zlib.crc32(prompt.encode()).to_bytes(4)[:3] * side
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(row * side))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def _tone() -> bytes:
    """A quarter of a second at 400 Hz, as 16-bit samples."""
    period = _SAMPLE_RATE // 400
    samples = [int(4000 * math.sin(math.tau * n / period)) for n in range(period)]
    return struct.pack(f"<{period}h", *samples) * 100


def _wav(samples: bytes) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, _SAMPLE_RATE, 0, "NONE", ""))
        sound.writeframes(samples)
    return file.getvalue()
