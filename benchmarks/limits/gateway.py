"""The gateway's limits, on a server in a process of its own under the same caps."""

import asyncio
import io
import os
import threading
from contextlib import closing
from pathlib import Path

import aiohttp
import orjson

from atlas_core.providers.scripted import Say
from atlas_core.store.database import Database
from atlas_core.store.gateway_keys import GatewayKeys
from atlas_core.store.location import Location
from benchmarks.limits.cases import MIB, Refused, limit, nested, provided
from tests.support.app import ATLAS, Server, save_settings

_HEAD = b'{"model":"default","messages":[{"role":"user","content":"Hi"}]'


def _serving(stack, *steps, priced=True):
    """The provider, and a function that runs `work(post)` and then an ordinary call."""
    provider, settings = provided(stack, *steps or ["Hello"])
    save_settings(settings if priced else settings.edited({("budgets",): {}}))
    with closing(Database(Location.from_env())) as db:
        key = GatewayKeys(db).create("app", agents=["helper"], author="trial")
    headers = {"authorization": f"Bearer {key}"}
    log = Path(os.environ["ATLAS_HOME"]) / "server.log"
    server = Server([ATLAS, "serve", "--port", "0", "--gateway-only"], log)
    stack.callback(server.stop)

    async def run(work):
        unlimited = aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(server.url, headers=headers, connector=unlimited) as http:

            async def post(body, path="chat/completions"):
                async with http.post(f"/v1/{path}", data=body) as response:
                    answer = orjson.loads(await response.read())
                if answer.get("error"):
                    raise Refused(f"{response.status} {answer['error']['message']}")
                return answer

            try:
                return await work(post)
            finally:
                assert "choices" in await post(_HEAD + b"}")

    return provider, lambda work: asyncio.run(run(work))


async def _in_pieces(*pieces):
    for piece in pieces:
        yield piece


def _padded(size):
    blocks, rest = divmod(size - len(_HEAD) - 1, MIB)
    return _in_pieces(_HEAD, *[b" " * MIB] * blocks, b" " * rest, b"}")


def _with_schema(schema):
    return (
        _HEAD + b',"tools":[{"type":"function","function":{"name":"f","parameters":%s}}]}' % schema
    )


@limit("Gateway body: bytes", MIB, 32 * MIB, says="413 The body is over the limit of 32 MiB")
def body(stack, size):
    _, run = _serving(stack)
    return lambda: run(lambda post: post(_padded(size)))


@limit("Gateway body: objects and lists", 10_000, 200_000, says="413", past=(200_001, 10**7))
def parts(stack, size):
    _, run = _serving(stack)
    content = _with_schema(b'{"anyOf":[%s{}]}' % (b"{}," * (size - 9)))
    return lambda: run(lambda post: post(_in_pieces(content)))


@limit("Gateway body: messages", 1_000, 100_000, says="messages", past=(100_001, 10**6))
def messages(stack, size):
    _, run = _serving(stack)
    content = _HEAD[:-1] + b',{"role":"user","content":"x"}' * (size - 1) + b"]}"
    return lambda: run(lambda post: post(_in_pieces(content)))


def _turns(path, body):
    """A trial of many messages at the address `path`, whose request `body` makes of them."""

    def prepare(stack, size):
        provider, run = _serving(stack)
        turns = [{"role": ("assistant", "user")[n % 2], "content": "x"} for n in range(size, 0, -1)]
        content = orjson.dumps(body(turns))

        def attempt():
            run(lambda post: post(_in_pieces(content), path))
            return len(provider.requests[0].messages) == size

        return attempt

    return prepare


for name, path, body_of in (
    ("Responses", "responses", lambda turns: {"model": "default", "input": turns}),
    (
        "Messages",
        "messages",
        lambda turns: {"model": "default", "max_tokens": 9, "messages": turns},
    ),
    ("an agent", "chat/completions", lambda turns: {"model": "agent/helper", "messages": turns}),
):
    limit(f"Gateway body: messages to {name}", 1_000, 100_000, says="00,000")(_turns(path, body_of))


@limit("Gateway: stored responses in a row (no limit)", 100, 500, says="", past=())
def stored_responses(stack, size):
    provider, run = _serving(stack)

    async def work(post):
        previous = None
        for _ in range(size):
            body = {"model": "default", "input": "Go on", "previous_response_id": previous}
            previous = (await post(orjson.dumps(body), "responses"))["id"]
        return len(provider.requests[-1].messages) == 2 * size - 1

    return lambda: run(work)


@limit("Gateway body: levels", 64, says="400 The body", past=(65, 100_000))
def nesting(stack, size):
    _, run = _serving(stack)
    return lambda: run(lambda post: post(_with_schema(nested(size - 4).encode())))


@limit("Gateway body: seconds to arrive", 55, says="408 The body took over 60", past=(65,))
def slow_body(stack, size):
    async def trickle():
        yield _HEAD
        for _ in range(size):
            await asyncio.sleep(1)
            yield b" "
        yield b"}"

    _, run = _serving(stack)
    return lambda: run(lambda post: post(trickle()))


@limit("Gateway: texts to embed", 2_048, says="2,048")
def embeddings(stack, size):
    _, run = _serving(stack, Say("Hello", vectors=[[n / 1537 for n in range(1536)]] * 2_048))
    content = orjson.dumps({"model": "default", "input": ["word " * 100] * size})
    return lambda: len(run(lambda post: post(_in_pieces(content), "embeddings"))["data"]) == size


@limit("Gateway: token ids to embed", 2_000_000, says="2,000,000", past=(2_000_001, 15_000_000))
def token_ids(stack, size):
    _, run = _serving(stack, Say("Hello", vectors=[[0.5]]))
    content = b'{"model":"default","input":[%s7]}' % (b"7," * (size - 1))
    return lambda: len(run(lambda post: post(_in_pieces(content), "embeddings"))["data"]) == 1


@limit("Gateway: images to make", 10, says="to 10")
def images(stack, size):
    provider, run = _serving(stack, priced=False)
    content = orjson.dumps({"model": "default", "prompt": "A fox", "n": size})

    def attempt():
        run(lambda post: post(content, "images/generations"))
        return provider.requests[0].json["n"] == size

    return attempt


def _transcribing(stack, fields, audio=b"OggS"):
    _, run = _serving(stack, priced=False)
    form = aiohttp.FormData([("model", "default"), *fields])
    form.add_field("file", io.BytesIO(audio), filename="a.ogg")
    return lambda: run(lambda post: post(form, "audio/transcriptions"))["text"] == "Hello"


@limit("Gateway form: fields", 256, says="256")
def form_fields(stack, size):
    return _transcribing(stack, [("include[]", "logprobs")] * (size - 1))


@limit("Gateway form: bytes of a field", 4 * MIB, says="4096KB", past=(4 * MIB + 1, 30 * MIB))
def form_field(stack, size):
    return _transcribing(stack, [("prompt", "x" * size)])


@limit("Gateway form: MiB of audio", 31, says="413 The body is over", past=(32, 320))
def form_audio(stack, size):
    return _transcribing(stack, [], b"OggS".ljust(size * MIB))


def _at_once(stack, count, size):
    """No call is answered before each has reached the provider or been refused."""
    release = threading.Event()
    provider, run = _serving(stack, Say("Hello", delay=release))

    async def work(post):
        calls = [asyncio.create_task(post(_padded(size))) for _ in range(count)]
        while provider.count + sum(call.done() for call in calls) < count:
            await asyncio.sleep(0.05)
        release.set()
        await asyncio.wait(calls)
        refusals = [call.exception() for call in calls if call.exception()]
        assert all(isinstance(refusal, Refused) for refusal in refusals), refusals[:3]
        assert provider.count == count - len(refusals)
        if refusals:
            raise refusals[0]
        return True

    return lambda: run(work)


@limit("Gateway: calls in flight", 200, 1_024, says="429 The gateway", past=(1_025, 3_000))
def calls_in_flight(stack, size):
    return _at_once(stack, size, 100)


@limit("Gateway: bodies of 32 MiB in flight", 16, says="512 MiB of requests", past=(17, 64))
def bytes_in_flight(stack, size):
    return _at_once(stack, size, 32 * MIB)
