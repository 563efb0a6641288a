"""Token counts with no tokenizer: for reserving money, and where a provider reports none."""

import math
import re
import string

from atlas_core.messages import (
    Document,
    EmbeddingRequest,
    Image,
    ImageRequest,
    MediaRequest,
    Message,
    NativePart,
    Request,
    SpeechRequest,
    TextPart,
    ToolCall,
    TranscriptionRequest,
    texts_of,
)
from atlas_core.providers.wire import dumps

#: Gemini's rate, which also expresses the duration that other providers bill by.
AUDIO_TOKENS_PER_SECOND = 32

_PER_MESSAGE = 8
# Providers add instructions of their own when tools are offered.
_FOR_TOOLS = 350
_PER_INPUT_IMAGE = 5000
_PER_OUTPUT_IMAGE = 8000
# A page is read as its text and as a picture.
_PER_PAGE = 3000
_BYTES_PER_PAGE = 20_000
_PAGES_AT_AN_ADDRESS = 20
_PDF_PAGE = re.compile(rb"/Type\s{0,4}/Page\b")
# 16 kbit/s, the low end for compressed speech, so that a duration errs long.
_COMPRESSED_BYTES_PER_SECOND = 2000
_PROSE = (string.ascii_letters + " ").encode()
_BEYOND_ASCII = bytes(range(128, 256))


def estimate_tokens(characters: int) -> int:
    """For output of which only the length is known."""
    return math.ceil(characters / 3)


def estimate_input_tokens(request: Request | MediaRequest) -> int:
    """Errs high."""
    match request:
        case Request():
            tokens = _in_messages(request.messages)
            if request.tools:
                specs = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
                tokens += _FOR_TOOLS + _in_bytes(dumps(specs))
            if request.json_format:
                tokens += 3 * _PER_MESSAGE + _in_bytes(dumps(request.json_format.schema))
            return tokens
        case ImageRequest() | SpeechRequest():
            return _PER_MESSAGE + sum(map(estimate_text_tokens, texts_of(request)))
        case TranscriptionRequest():
            audio = math.ceil(_seconds(request.audio) * AUDIO_TOKENS_PER_SECOND)
            return audio + sum(map(estimate_text_tokens, texts_of(request)))
        case EmbeddingRequest():
            ids = sum(map(len, request.token_ids))
            return ids + sum(2 + estimate_text_tokens(text) for text in request.texts)


def estimate_output_tokens(request: MediaRequest) -> int:
    """Errs high. Media calls take no output limit, so this stands in for one."""
    match request:
        case ImageRequest():
            return _PER_OUTPUT_IMAGE * request.count * int(request.options.get("frame_count", 1))
        case SpeechRequest():
            # A token of text takes up to a third of a second to say.
            tokens = estimate_text_tokens(request.text) * AUDIO_TOKENS_PER_SECOND / 3
            return math.ceil(tokens / min(1.0, float(request.options.get("speed", 1))))
        case TranscriptionRequest():
            return math.ceil(_seconds(request.audio) * 8)
        case EmbeddingRequest():
            return 0


def _in_messages(messages: tuple[Message, ...]) -> int:
    """Counted in bulk, since a long conversation is estimated again at every turn."""
    tokens = _PER_MESSAGE * len(messages) + estimate_text_tokens(
        "".join([each.text for each in messages])
    )
    calls, states = [], []
    for message in messages:
        for part in message.content:
            if isinstance(part, TextPart):
                continue
            if isinstance(part, ToolCall):
                calls.append((part.name, part.arguments))
            elif isinstance(part, Image):
                tokens += _PER_INPUT_IMAGE
            elif isinstance(part, Document):
                tokens += _in_document(part)
            elif isinstance(part, NativePart) and not part.optional:
                tokens += _PER_INPUT_IMAGE  # It may point at a file.
            if part.state:
                states.append(part.state.data)
    if calls:
        tokens += 2 * _PER_MESSAGE * len(calls) + _in_bytes(dumps(calls))
    return tokens + (estimate_tokens(len(dumps(states))) if states else 0)


def _in_document(document: Document) -> int:
    if (text := document.text) is not None:
        return _PER_MESSAGE + estimate_text_tokens(text)
    if document.url:
        return _PER_PAGE * _PAGES_AT_AN_ADDRESS
    if document.media_type.startswith(("audio/", "video/")):
        return math.ceil(_seconds(document.data) * AUDIO_TOKENS_PER_SECOND)
    # A PDF that compresses its list of pages shows none of them.
    pages = len(_PDF_PAGE.findall(document.data)) or len(document.data) // _BYTES_PER_PAGE + 1
    return _PER_PAGE * pages


def estimate_text_tokens(text: str) -> int:
    """Errs high, in any script."""
    return _in_bytes(text.encode(errors="replace"))


def _in_bytes(text: bytes) -> int:
    """A third of a token for a letter or a space, a whole one for a digit or a sign."""
    dense = text.translate(None, _PROSE)
    signs = len(dense.translate(None, _BEYOND_ASCII))
    return signs + math.ceil((len(text) - len(dense) + 2 * (len(dense) - signs)) / 3)


def _seconds(audio: bytes) -> float:
    is_wav = audio[:4] == b"RIFF" and audio[8:16] == b"WAVEfmt "
    rate = int.from_bytes(audio[28:32], "little") if is_wav else 0
    return len(audio) / (rate or _COMPRESSED_BYTES_PER_SECOND)
