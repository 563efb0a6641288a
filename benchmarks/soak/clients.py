"""The soak's clients. Each notes what a user of the library or the gateway would have seen."""

import asyncio
import time
import traceback
from dataclasses import dataclass, field

import aiohttp
import orjson

from atlas_core.errors import AtlasError
from atlas_core.events import Restart, TextDelta
from atlas_core.providers.buffered_reads import ReadBuffer
from benchmarks.soak.apis import APIS, Answer
from benchmarks.soak.plan import KEYS, OUTPUT_LIMIT
from benchmarks.soak.tools import ship


@dataclass
class Seen:
    number: int
    #: "ok", "left", an error's kind, or "untyped".
    ending: str = "left"
    #: What was passed off as whole.
    answers: list[dict] = field(default_factory=list)
    #: What was streamed of the latest answer.
    shown: str = ""
    #: The client has pieces of a tool call, after which no stream is resumed.
    has_call: bool = False
    seconds: float = 0.0
    leak: bool = False
    detail: str = ""

    def accept(self, model, text, calls, truncated):
        provider = model.partition("/")[0]
        answer = {"provider": provider, "text": text, "calls": calls, "truncated": truncated}
        self.answers.append(answer)

    def look_through(self, text):
        self.leak |= any(key in text for key in KEYS.values())


class _Leaving(Exception):
    pass


class _Refused(Exception):
    """The gateway's error, by its code."""


class BufferedConnector(aiohttp.TCPConnector):
    """The gateway's clients share the library's process, so they must not fragment its heap."""

    _buffer = ReadBuffer()

    async def connect(self, *arguments, **options):
        connection = await super().connect(*arguments, **options)
        self._buffer.attach(connection.transport)
        return connection


class Clients:
    def __init__(self, atlas, http, keys):
        """`keys` has the gateway's keys by their names."""
        self._atlas = atlas
        self._http = http
        self._keys = keys

    async def play(self, order):
        seen = Seen(order.number)
        mounted, _, way = order.way.partition(".")
        began = time.monotonic()
        # The library keeps its own `timeout`, and the gateway's client has to hang up.
        gives_up = order.leaves or (order.patience if mounted == "gateway" else None)
        try:
            async with asyncio.timeout(gives_up) as patience:
                await (self._library if mounted == "library" else self._gateway)(way, order, seen)
            seen.ending = "ok"
        except AtlasError as error:
            seen.ending, seen.detail = error.kind, str(error)
            seen.look_through(_everything_in(error))
        except _Refused as refusal:
            seen.ending, seen.detail = refusal.args
        except _Leaving:
            pass
        except Exception:
            if not patience.expired():
                seen.ending, seen.detail = "untyped", traceback.format_exc()
        seen.seconds = time.monotonic() - began
        return seen

    async def _library(self, way, order, seen):
        if way.startswith("run"):
            await self._run(way, order, seen)
            return
        options = {"user": order.user, "max_output_tokens": OUTPUT_LIMIT, "timeout": order.patience}
        if way == "text":
            reply = await self._atlas.text(order.chain, order.prompt, **options)
            text = reply.text
        else:
            options["restartable"] = way == "restartable"
            async with self._atlas.stream(order.chain, order.prompt, **options) as stream:
                async for piece in stream:
                    _show(piece, order, seen)
            reply, text = stream.reply, seen.shown
            seen.accept(reply.model, reply.text, [], reply.truncated)
        seen.accept(reply.model, text, [], reply.truncated)
        seen.look_through(repr(reply.attempts))

    async def _run(self, way, order, seen):
        agent = self._atlas.agent(order.chain)
        conversation = f"talk {order.number}" if order.number % 2 else None
        if way == "run":
            run = await agent.run(order.prompt, user=order.user, conversation=conversation)
        else:
            async with agent.stream(order.prompt, user=order.user, conversation=conversation) as s:
                async for event in s:
                    if isinstance(event, TextDelta | Restart):
                        _show(event.text if isinstance(event, TextDelta) else event, order, seen)
            run = s.run
            seen.accept(run.model, seen.shown, [], run.truncated)
        seen.accept(run.model, run.text, [], run.truncated)
        seen.look_through(repr(run.steps))

    async def _gateway(self, way, order, seen):
        api = APIS[order.api](order, ship.spec.parameters if way.startswith("offer") else None)
        model = f"agent/{order.chain}" if way.startswith("run") else order.chain
        api.body |= {"model": model, "stream": way.endswith("stream")}
        while (answer := await self._post(api, order, seen)).calls:
            api.go_on(answer)

    async def _post(self, api, order, seen):
        answer, headers = Answer(), {"x-api-key": self._keys[order.key]}
        if order.patience:
            headers["x-stainless-read-timeout"] = str(order.patience)
        async with self._http.post(api.path, json=api.body, headers=headers) as response:
            seen.look_through(str(response.raw_headers))
            async for document in _documents(response, seen):
                if error := document.get("error"):
                    raise _Refused(error["code"], error["message"])
                piece = api.read(document, answer)
                answer.text += piece
                seen.has_call = bool(answer.calls)
                if api.body["stream"] and piece:
                    _show(piece, order, seen)
        assert answer.truncated is not None, "The stream had no end, and no error."
        arguments = [orjson.loads(call["arguments"]) for call in answer.calls]
        seen.accept(answer.model, answer.text, arguments, answer.truncated)
        return answer


async def _documents(response, seen):
    async for line in response.content:
        seen.look_through(line.decode())
        data = line.removeprefix(b"data: ").strip()
        if data not in (b"", b"[DONE]") and not line.startswith((b":", b"event:")):
            yield orjson.loads(data)


def _show(piece, order, seen):
    seen.shown = "" if isinstance(piece, Restart) else seen.shown + piece
    if order.leaves == 0:
        raise _Leaving


def _everything_in(error):
    texts = [*traceback.format_exception(error), repr(vars(error))]
    if response := getattr(error, "raw_response", None):
        texts += [response.text, str(response.headers.raw), str(response.request.headers.raw)]
    return "\n".join([*texts, *map(_everything_in, getattr(error, "errors", ()))])
