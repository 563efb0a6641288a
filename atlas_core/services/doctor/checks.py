"""The requests that a model is tried with, and what counts as a good answer to each."""

import io
import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

import PIL.Image

from atlas_core.calls.replies import MediaReply, Reply
from atlas_core.messages import (
    EmbeddingRequest,
    Image,
    JsonFormat,
    Message,
    Request,
    ToolCall,
    ToolSpec,
)

_SHOWN_CHARACTERS = 60
_LOCKER = ToolSpec(
    "locker_code",
    "Tells the code of a locker.",
    {"type": "object", "properties": {"locker": {"type": "integer"}}, "required": ["locker"]},
)
_CODE = "4711"
# Nothing but a model's name tells what it is for.
_EMBEDS = re.compile(r"embed|\b(?:bge|e5|gte|minilm)\b")
_MAKES_MEDIA = re.compile(r"\b(?:image|imagen|tts|whisper|transcribe|voxtral|banana|dall-e)\b")
_CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}


class Asker(Protocol):
    """Sends a check's requests to one model. Both methods raise `AtlasError`."""

    async def text(
        self, request: Request, on_text: Callable[[str], object] | None = None
    ) -> Reply: ...

    async def embed(self, request: EmbeddingRequest) -> MediaReply: ...


class WeakAnswerError(Exception):
    """The provider took the request, and the model's answer is not what was asked for."""

    def __init__(self, detail: str, advice: str) -> None:
        super().__init__(detail)
        self.advice = advice


@dataclass(frozen=True, slots=True)
class Check:
    """One thing to try."""

    name: str
    #: Returns what it saw. Raises `WeakAnswerError`, or the request's error.
    run: Callable[[Asker], Awaitable[str]]
    requests: int = 1
    #: The most that one request's prompt can count, with what providers add for tools and images.
    input_tokens: int = 200


def _ask(prompt: str, *images: Image) -> tuple[Message, ...]:
    return (Message("user", prompt, images),)


def _quoted(reply: Reply) -> str:
    text = " ".join(reply.text.split())
    return f'"{text[:_SHOWN_CHARACTERS]}{"…" * (len(text) > _SHOWN_CHARACTERS)}"'


async def _text(asker: Asker) -> str:
    # With a temperature, since that is the option which models refuse most often.
    reply = await asker.text(Request(_ask("Reply with the single word: ready"), temperature=0))
    return f"Answered in {reply.duration:.1f} s."


async def _stream(asker: Asker) -> str:
    pieces: list[str] = []
    reply = await asker.text(Request(_ask("Count from 1 to 10.")), pieces.append)
    if reply.usage.estimated:
        raise WeakAnswerError(
            "The stream told no token counts.",
            "Costs and budgets rest on estimates for its streams. Look for a proxy that removes "
            "the usage, or try another of the server's protocols.",
        )
    first = reply.attempts[-1].first_token or reply.duration
    return f"{len(pieces)} piece{'s' * (len(pieces) != 1)}, the first after {first:.1f} s."


async def _tools(asker: Asker) -> str:
    question = _ask("Use the tool to get the code of locker 7, and then tell me that code.")
    asked = await asker.text(Request(question, tools=(_LOCKER,)))
    calls = [c for c in asked.tool_calls if c.name == _LOCKER.name and not c.broken_arguments]
    # Without a call of its own, the provider can still show that it takes a tool's result.
    made_up = Message("assistant", tool_calls=[ToolCall("call1", _LOCKER.name, {"locker": 7})])
    turn = asked.message if calls else made_up
    results = (Message("tool", _CODE, tool_call_id=c.id, tool_name=c.name) for c in turn.tool_calls)
    answer = await asker.text(Request((*question, turn, *results), tools=(_LOCKER,)))
    advice = "Agents with tools need a stronger model, or a server that has tool calls turned on."
    if not calls:
        raise WeakAnswerError(f"It did not call the tool, and said: {_quoted(asked)}", advice)
    if _CODE not in answer.text:
        raise WeakAnswerError(f"It ignored the tool's result, and said: {_quoted(answer)}", advice)
    return "Called the tool, and used its result."


async def _json(asker: Asker) -> str:
    wanted = JsonFormat(_CITY, "capital", strict=True)
    reply = await asker.text(Request(_ask("Name the capital of France."), json_format=wanted))
    try:
        value = json.loads(reply.text)
    except (ValueError, RecursionError):
        value = None
    if not (isinstance(value, dict) and isinstance(value.get("city"), str)):
        raise WeakAnswerError(
            f"The answer does not fit the schema: {_quoted(reply)}",
            "Its server does not enforce a schema over this protocol. Try another protocol, or "
            "set structured_output = false in the model's profile to put the schema in the prompt.",
        )
    return "The answer fits the schema."


async def _image(asker: Asker) -> str:
    file = io.BytesIO()
    PIL.Image.new("RGB", (64, 64), "blue").save(file, "PNG")
    prompt = _ask("What colour is this image? Answer with one word.", Image(file.getvalue()))
    reply = await asker.text(Request(prompt))
    if "blue" not in reply.text.lower():
        raise WeakAnswerError(
            f"Shown a blue square, it said: {_quoted(reply)}",
            "It may not see images. If so, set images = false in the model's profile, and a "
            "chain skips it for them.",
        )
    return "Named the colour of a square."


async def _embedding(asker: Asker) -> str:
    reply = await asker.embed(EmbeddingRequest(("one", "two")))
    return f"Vectors of {len(reply.vectors[0]):,} dimensions."


TEXT_CHECKS = (
    Check("text", _text),
    Check("stream", _stream),
    Check("tools", _tools, requests=2, input_tokens=2000),
    Check("JSON", _json, input_tokens=1000),
    Check("image", _image, input_tokens=3000),
)
EMBEDDING_CHECKS = (Check("embedding", _embedding),)


def checks_of(model_id: str) -> tuple[Check, ...]:
    """Those that suit a model. One that makes images or speech has none."""
    name = model_id.lower()
    if _EMBEDS.search(name):
        return EMBEDDING_CHECKS
    return () if _MAKES_MEDIA.search(name) else TEXT_CHECKS
