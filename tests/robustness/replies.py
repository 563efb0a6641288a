"""Any bytes as a provider's reply: what must hold, the replies to start from, and their mutation.

An input is a byte of flags, a byte that sets the size of the network's pieces, and the body.
For "bedrock", each line of the body stands for a frame. For "headers", its first line holds them.
"""

import asyncio
import base64
import json
import math
import re
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import orjson

import atlas_core
from atlas_core.errors import ATTEMPT_ERRORS, ProviderError
from atlas_core.messages import Message, Request
from atlas_core.providers.client import ProviderClient
from atlas_core.providers.clouds.event_stream import MEDIA_TYPE
from atlas_core.providers.endpoint import resolve
from atlas_core.providers.http import ConnectionLostError, HttpResponse
from atlas_core.providers.scripted import Call, Fail, Say, ScriptedProvider
from atlas_core.providers.sse import EventParser
from atlas_core.providers.tokens import estimate_input_tokens
from atlas_core.records.conversations import MessageEntry
from atlas_core.settings.providers import ProviderSettings
from atlas_core.store import entries
from tests.providers.clouds.frames import frame
from tests.providers.wires import Heard
from tests.support.provider import PROTOCOLS
from tests.support.transport import StreamedResponse

STREAMED, EVENTS, CUT = 1, 2, 4
#: Chosen by the flags' upper bits.
STATUSES = (200, 200, 400, 401, 403, 404, 429, 500)
# No escape ends in its first letter, so none can complete a piece of it.
_KEY = "Qa1b2c3d4e5f6a7b8c9d"
_QUESTION = Message("user", "Where is order 7?")
_CALLS = [Call("find", {"order": 7, "note": "é"}, "call_1"), Call("list", {}, "call_2")]
_STEPS = [
    Say("It has shipped 🚚"),
    Say("It has", truncated=True, usage=None),
    Say("Looking.", calls=_CALLS, thinking="Which order?", signature="c2lnbmVk"),
    Say("It has", then=Fail("overloaded")),
    *(Fail(k, message=f"No, {_KEY}.", retry_after=2) for k in ATTEMPT_ERRORS if k != "connection"),
]
_ODD_VALUES = (
    *(None, True, 0, -1, 1, 0.5, 1e308, 2**64, "", " ", "\0", "\ud83d", "\ude9a", "{", "{}", "[1]"),
    *([], {}, [None], [[]], [{}], {"": None}, "x" * 300, _KEY, '{"a": "\\ud83d"}', '"\\"x\\""'),
)
_DATE = "Fri, 01 Jan 2027 12:00:00 GMT"
_HEADERS = (
    {"retry-after": "Fri, 01 Jan 2027 12:00:30 GMT", "date": _DATE, "x-should-retry": "true"},
    {"retry-after-ms": "250", "x-request-id": "req_1", "content-type": "application/json"},
    {
        f"x-ratelimit-{field}-{unit}": value
        for field, value in {"limit": "600", "remaining": "599", "reset": "6m0.5s"}.items()
        for unit in ("requests", "tokens")
    },
    {"date": _DATE}
    | {
        f"anthropic-ratelimit-{unit}-{field}": value
        for field, value in {"limit": "50", "remaining": "0", "reset": "2027-01-01T12:01Z"}.items()
        for unit in ("requests", "input-tokens")
    },
)
#: Stands for a value that is nested more deeply than `json` can write.
_DEEP = "\1deep"


class Wire:
    """Answers every request with the input `data`."""

    def __init__(self):
        self.data, self.headers = b"\0\0", {}

    async def send(self, request):
        flags = self.data[0]
        headers = {"content-type": "text/event-stream"} if flags & EVENTS else {}
        return StreamedResponse(STATUSES[flags >> 5], headers | self.headers, self._body())

    async def _body(self):
        for piece in _pieces(self.data):
            yield piece
        if self.data[0] & CUT:
            raise ConnectionLostError


def _pieces(data):
    size = data[1] or len(data)
    return [data[start : start + size] for start in range(2, len(data), size)]


def _client(protocol, transport):
    table = {"protocol": protocol}
    if protocol == "bedrock":
        table = {"preset": "bedrock", "protocol": "anthropic", "region": "eu-west-1"}
    settings = ProviderSettings(**table, base_url="http://provider.test/v1", api_key_env="K")
    return ProviderClient(resolve("a", settings, {"K": _KEY}, {}), transport)


@cache
def _bench(protocol):
    wire = Wire()
    return wire, _client(protocol, wire)


async def _ask(client, messages, shown=None):
    if shown is None:
        return await client.complete("model", Request(messages), connect_timeout=1)
    return await client.stream("model", Request(messages), shown, connect_timeout=1)


async def check_decoder(protocol, data, headers=None):
    """A typed error without the key, or an answer that can be shown, stored and sent back."""
    wire, client = _bench(protocol)
    wire.data = data = data.ljust(2, b"\0")
    wire.headers = headers or {}
    shown = Heard() if data[0] & STREAMED else None
    try:
        answer = await _ask(client, (_QUESTION,), shown)
    except ProviderError as error:
        assert 0 <= (error.retry_after or 0) < math.inf
        said = [error.user_message, error.provider_message, error.code, error.provider_request_id]
        assert _KEY.encode() not in orjson.dumps(said) + repr(error.response_body).encode()
        orjson.dumps(shown and shown.pieces)
        return False
    message = answer.message
    for window in filter(None, answer.rate_limits or ()):
        assert all(0 <= (number or 0) < 2**63 for number in window)
    assert shown is None or "".join(shown.pieces) == message.text
    orjson.dumps([message.text, [(call.id, call.name) for call in message.tool_calls]])
    assert entries.decode(*entries.encode(MessageEntry(message))).message == message
    results = [
        Message("tool", "Ok", tool_call_id=c.id, tool_name=c.name) for c in message.tool_calls
    ]
    history = (_QUESTION, message, *results, _QUESTION)
    estimate_input_tokens(Request(history))
    for other in PROTOCOLS:
        with suppress(ProviderError):
            await _ask(_bench(other)[1], history)
    return True


async def check_bedrock(data):
    """The frames get right checksums, which no mutation would find."""
    frames = b"".join(map(_framed, filter(None, data[2:].split(b"\n"))))
    return await check_decoder("bedrock", data[:2] + frames, {"content-type": MEDIA_TYPE})


def _framed(line):
    """Of a JSON object, names that begin with a colon are headers. Other bytes are raw headers."""
    try:
        fields = json.loads(line)
        headers = {k: v for k, v in fields.items() if k.startswith(":") and isinstance(v, str)}
        if "event" in fields:
            fields["bytes"] = base64.b64encode(json.dumps(fields["event"]).encode()).decode()
        return frame(headers, json.dumps(fields).encode())
    except (ValueError, AttributeError, RecursionError, OverflowError):
        return frame({}, b"{}", line)


async def check_headers(data):
    """Waits and rate limits are numbers that can be computed with and stored."""
    first, _, body = data[2:].partition(b"\n")
    try:
        headers = {_received(k).lower(): _received(v) for k, v in json.loads(first).items()}
    except (ValueError, AttributeError, RecursionError):
        return False
    return await check_decoder("openai_chat", data[:2] + body, headers)


def _received(value):
    """Each character stands for a byte of a header, which is decoded as aiohttp does."""
    return str(value).encode("latin-1").decode(errors="surrogateescape")


async def check_parser(data):
    """The events are the same however the network cuts the bytes up."""
    data = data.ljust(2, b"\0")

    def events(pieces):
        parser = EventParser()
        return [*(event for piece in pieces for event in parser.feed(piece)), *parser.flush()]

    assert events(_pieces(data)) == events([data[2:]])


TARGETS = {"parser": check_parser} | {name: partial(check_decoder, name) for name in PROTOCOLS}
TARGETS |= {"bedrock": check_bedrock, "headers": check_headers}


class _Recorder(ScriptedProvider):
    async def send(self, request):
        response = await super().send(request)
        body = b""
        with suppress(ConnectionLostError):
            while chunk := await response.read():
                body += chunk
        status = response.status if response.status in STATUSES else 500
        flags = STATUSES.index(status) << 5 | (STREAMED | EVENTS) * self.requests[-1].stream
        self.recorded = bytes((flags, 0)) + body
        return HttpResponse(500, {})


def seeds(target):
    """What the scripted provider sends for answers, tool calls, thinking and each error."""

    async def record(protocol, step, shown):
        recorder = _Recorder(step)
        with suppress(ProviderError):
            await _ask(_client(protocol, recorder), (_QUESTION,), shown)
        return recorder.recorded

    if target == "bedrock":
        return [_as_frames(seed) for seed in seeds("anthropic") if seed[0] == STREAMED | EVENTS]
    if target == "headers":
        one_of_each = {seed[0]: seed for seed in reversed(seeds("openai_chat"))}.values()
        lines = [orjson.dumps(headers) + b"\n" for headers in _HEADERS]
        return [seed[:2] + line + seed[2:] for seed in one_of_each for line in lines]
    return [
        asyncio.run(record(protocol, step, shown))
        for protocol in (PROTOCOLS if target == "parser" else [target])
        for step in _STEPS
        for shown in (None, Heard())
    ]


def _as_frames(seed):
    frames = [
        {":message-type": "exception", ":exception-type": "throttlingException", **event["error"]}
        if "error" in event
        else {":message-type": "event", ":event-type": "chunk", "event": event}
        for event in map(json.loads, re.findall(rb"^data: (.*\})$", seed, re.MULTILINE))
    ]
    return seed[:2] + b"\n".join(map(orjson.dumps, frames))


def words_in(*patterns):
    """The names that these source files look for, which coverage cannot find inside a C parser."""
    files = (file for each in patterns for file in Path(atlas_core.__file__).parent.glob(each))
    return sorted(set(re.findall(r'"([\w.:-]{1,50})"', "".join(map(Path.read_text, files)))))


@cache
def _words():
    files = ("protocols/*/decode.py", "protocols/answer.py", "faults/report.py", "faults/waits.py")
    files += ("clouds/event_stream.py", "rate_limits.py", "stated_cost.py")
    return words_in(*(f"providers/{each}" for each in files))


def mutated(data, dice, words=None):
    """`data` with one event moved, or one of its JSON values replaced, added or removed."""
    head, lines = data[:2], data[2:].split(b"\n")
    places = [index for index, line in enumerate(lines) if b"{" in line]
    if not places:
        return data
    index = dice.choice(places)
    if dice.random() < 0.15:
        lines.insert(dice.choice(places), lines[index] + b"\n")
        return head + b"\n".join(lines)
    start = lines[index].index(b"{")
    try:
        root = [json.loads(lines[index][start:])]
        _change(root, dice, words or _words())
        written = json.dumps(root[0] if root else None)
    except (ValueError, RecursionError):
        return data
    depth = dice.choice((65, 130, 300, 1000))
    written = written.replace(json.dumps(_DEEP), "[" * depth + "]" * depth)
    lines[index] = lines[index][:start] + written.encode()
    return head + b"\n".join(lines)


def _change(root, dice, words):
    slots, parents = [], [root]
    for parent in parents:
        for key in parent if isinstance(parent, dict) else range(len(parent)):
            slots.append((parent, key))
            if isinstance(parent[key], dict | list):
                parents.append(parent[key])
    parent, key = dice.choice(slots)
    donor, place = dice.choice(slots)
    word = dice.choice(words)
    value = dice.choice((dice.choice(_ODD_VALUES), word, donor[place], _DEEP)[: dice.randint(2, 4)])
    value = json.loads(json.dumps(value))
    value = dice.choice((value, value, [value], {word: value}, [{"type": word, "text": value}]))
    roll = dice.random()
    if roll < 0.1:
        del parent[key]
    elif roll < 0.5 and isinstance(parent, dict):
        parent[dice.choice(words)] = value
    else:
        parent[key] = value
