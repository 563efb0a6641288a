"""The limits on a call, on a provider's reply and on a settings file."""

import gzip
import itertools
import os
from pathlib import Path

from atlas_core import Atlas, Settings
from atlas_core.errors import InvalidRequestError
from atlas_core.messages import Image, Message, TextPart
from atlas_core.providers.clouds.event_stream import MEDIA_TYPE
from atlas_core.providers.scripted import Call, Fail, Raw, Say
from benchmarks.limits.cases import MIB, limit, nested, opened, provided, result_of, varied
from tests.providers.clouds.frames import chunk, frame
from tests.providers.wires import GREETING, GREETINGS
from tests.support.services import configure

_START = b'{"choices":[{"finish_reason":"stop","delta":{"content":"'
_END = b'"}}]}'


@limit("Prompt: characters", 400_000, 16_000_000, says="limit of 16,000,000")
def prompt(stack, size):
    provider, atlas = opened(stack, "Hello")
    text = "é" + "x" * (size - 1)
    return lambda: atlas.text("default", text).text and provider.requests[0].prompt == text


@limit("Prompt: messages of 100 characters", 1_000, 100_000, says="at most 100,000")
def messages(stack, size):
    provider, atlas = opened(stack, "Hello")
    history = [{"role": "user", "content": "x" * 100}] * size
    return lambda: atlas.text("default", history).text and provider.count == 1


@limit("Prompt that an error echoes: characters", 400_000, 16_000_000, says="", past=())
def echoed(stack, size):
    text = ("the quick brown fox " * size)[:size]
    _, atlas = opened(stack, Fail("invalid_request", message=f"Bad: {text}"))

    def attempt():
        try:
            atlas.text("default", text)
        except InvalidRequestError as error:
            return "brown fox" not in error.attempts[0].message

    return attempt


@limit("Attachments: bytes", 20 * MIB, 50 * MIB, says="limit of 50 MiB")
def attachments(stack, size):
    provider, atlas = opened(stack, "Hello")
    images = (Image(os.urandom(size), "image/png"),)

    def attempt():
        atlas.text("default", "Look", images=images)
        return provider.requests[0].messages[0].images == images

    return attempt


@limit("User's name: characters", 256, says="at most 256")
def user(stack, size):
    _, atlas = opened(stack, "Hello")
    return lambda: atlas.text("default", "Hi", user="u" * size).text == "Hello"


@limit("Model's name: characters", 256, says="no chain named")
def model(stack, size):
    name = "m" * (size - 2)
    prices = {name[:254]: {"input_price": 1.0, "output_price": 1.0}}
    provider, settings = provided(stack, "Hello")
    atlas = stack.enter_context(Atlas(settings.edited({("providers", "a", "models"): prices})))
    return lambda: atlas.text(f"a/{name}", "Hi").text and provider.requests[0].model == name


@limit("Reply, sent gzipped: bytes", MIB, 128 * MIB, says="limit of 128 MiB")
def reply(stack, size):
    start = _START.replace(b"delta", b"message")
    blocks, rest = divmod(size - len(start + _END), MIB)
    packed = [gzip.compress(start), gzip.compress(b"x" * MIB) * blocks]
    body = b"".join([*packed, gzip.compress(b"x" * rest + _END)])
    _, atlas = opened(stack, Raw(200, body, headers={"content-encoding": "gzip"}))
    return lambda: len(atlas.text("default", "Hi").text) == blocks * MIB + rest


@limit("Streamed reply: events of 128 bytes", 20_000, MIB, says="limit of 128 MiB", past=(MIB + 1,))
def stream(stack, size):
    # Numbered, since a model that repeats itself is stopped.
    events = (b'data: {"choices":[{"delta":{"content":"%d "}}]}' % n for n in range(size - 1))
    last = b"data: " + _START + b"End" + _END
    body = b"".join(event.ljust(126) + b"\n\n" for event in itertools.chain(events, [last]))
    _, atlas = opened(stack, Raw(200, body))

    def attempt():
        with atlas.stream("default", "Hi") as pieces:
            return sum(1 for _ in pieces) == size

    return attempt


@limit("One event of a stream: bytes", MIB, 16 * MIB, says="limit of 16 MiB")
def event(stack, size):
    length = size - len(b"data: " + _START + _END)
    _, atlas = opened(
        stack, Raw(200, b"data: " + _START + varied(length).encode() + _END + b"\n\n")
    )

    def attempt():
        with atlas.stream("default", "Hi") as pieces:
            return sum(map(len, pieces)) == length

    return attempt


@limit("One frame of Bedrock's stream: MiB", 1, 15, says="damaged", past=(16, 120))
def bedrock_frame(stack, size):
    padding = frame({":event-type": "padding"}, b"{}".ljust(size * MIB))
    body = b"".join([padding, *map(chunk, GREETINGS["anthropic"])])
    provider, _ = provided(stack, Raw(200, body, headers={"content-type": MEDIA_TYPE}))
    os.environ["TRIAL_KEY"] = "a-made-up-key"
    table = {"base_url": provider.base_url, "region": "eu-west-1", "api_key_env": "TRIAL_KEY"}
    tables = {"providers": {"bedrock": table}, "retry": {"max_attempts": 1}}
    atlas = stack.enter_context(Atlas(Settings.from_dict(tables)))

    def attempt():
        with atlas.stream("bedrock/anthropic.claude-haiku-4-5", "Hi") as pieces:
            return "".join(pieces) == GREETING

    return attempt


@limit("Prompt: parts of one message (no limit)", 1_000, 100_000, says="", past=())
def ordered_parts(stack, size):
    provider, atlas = opened(stack, "Hello")
    pair = (TextPart("Next:"), Image(b"\x89PNG\r\n", "image/png"))
    message = Message("user", parts=pair * (size // 2))

    def attempt():
        atlas.text("default", [message])
        sent = provider.requests[0].json["messages"][0]["content"]
        return [part["type"] for part in sent] == ["text", "image_url"] * (size // 2)

    return attempt


@limit("Broken stream: characters that are resumed (no limit)", 100_000, 4 * MIB, says="", past=())
def resumed(stack, size):
    pieces = [varied(1024) for _ in range(size // 1024)]
    _, settings = provided(stack, Say(pieces, then="cut"), Say([*pieces, "End"]))
    changes = {("budgets",): {}, ("chains", "default", "models"): ["a/model", "a/next"]}
    atlas = stack.enter_context(Atlas(settings.edited(changes)))

    def attempt():
        with atlas.stream("default", "Hi") as stream:
            return list(stream) == [*pieces, "End"]

    return attempt


@limit("Tool calls in a reply", 100, 10_000, says="over 10,000 parts")
def parts(stack, size):
    _, atlas = opened(stack, Say(calls=[Call("f", {"n": n}) for n in range(size)]))
    return lambda: len(atlas.text("default", "Hi").tool_calls) == size


@limit("Tool's arguments: levels", 64, says="not a valid JSON object", past=(65, 100_000))
def arguments(stack, size):
    def keep(a: dict) -> str:
        """Keep a value."""
        return "Kept."

    _, atlas = opened(stack, Call("keep", nested(size)), "Done")
    return lambda: result_of(atlas.agent("helper").run("Go", tools=[keep])) == "Kept."


@limit("Settings file of many chains: bytes", 50_000, MIB, says="limit of 1,048,576 bytes")
def settings_file(stack, size):
    count = size // 50
    tables = (f'[chains.c{n:07}]\nmodels = ["sandbox/primary"]\n' for n in range(count))
    path = _written("".join(tables).ljust(size))

    def attempt():
        with Atlas(Settings.from_toml(path)) as atlas:
            configure(atlas.engine).save(atlas.settings, base=None)
            return len(atlas.settings.chains) == count and atlas.text("c0000001", "Hi").text

    return attempt


@limit("Settings file: levels", 64, says="more than 64 levels", past=(65, 100_000))
def settings_nesting(stack, size):
    value = "[" * (size - 4) + "]" * (size - 4)
    agent = f'[agents.a]\nchain = "sandbox/primary"\noutput = "json"\noutput_schema.const = {value}'
    path = _written(agent)
    return lambda: "a" in Settings.from_toml(path).agents


def _written(text):
    path = Path(os.environ["ATLAS_HOME"]) / "settings.toml"
    path.write_text(text)
    return path


@limit("A provider's models: pages of 100", 10, 200, says="over 200 pages")
def listing(stack, size):
    def page(received):
        first = int(received.url.params.get("after_id", -1)) + 1
        ids = [str(number) for number in range(first, first + 100)]
        more = first + 100 < 100 * size
        return Raw(body={"data": [{"id": i} for i in ids], "has_more": more, "last_id": ids[-1]})

    provider, atlas = opened(stack)
    provider.listing = page
    return lambda: len(atlas.provider("a").models()) == 100 * size
