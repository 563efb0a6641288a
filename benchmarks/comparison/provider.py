"""The mock provider: Chat Completions at /BEHAVIOUR/TAG/v1, and request counts at /count/TAG.

At that address it also answers Anthropic's Messages, unstreamed.
It shares no code with Atlas, and does little enough that it is never the slower side.
"""

import asyncio
import json
import socket
import time
from collections import Counter
from contextlib import suppress
from typing import Any

from aiohttp import web

from benchmarks.comparison.contenders import ANSWER, CLAUDE, MODEL, PIECES, TOOL

#: Seconds that a "slow" answer takes.
SLOW = 0.2
#: The length of a "stamped" stream, whose 50 chunks a second hold the time of their writing.
STAMPED_SECONDS = 8.0
#: Seconds before the response begins, by behaviour.
_DELAYS = {"slow": SLOW, "late": 20.0}
#: Seconds between two chunks, by behaviour. "paced" lets a client read each one by itself.
_PAUSES = {"burst": 0, "paced": 0.001, "typing": 0.02}
_USAGE = {"prompt_tokens": 12, "completion_tokens": 8, "total_tokens": 20}
_REFUSALS = {
    "overloaded": (503, "server_error", "The server is overloaded.", {}),
    "limited": (429, "rate_limit_exceeded", "Rate limit reached.", {"retry-after": "20"}),
    "quota": (429, "insufficient_quota", "You exceeded your current quota.", {}),
}
_counts: Counter[str] = Counter()


def _body(kind: str, choices: list[dict[str, Any]], **more: Any) -> bytes:
    body = {"id": "chatcmpl-1", "object": kind, "created": 1_700_000_000, "model": MODEL}
    return json.dumps(body | {"choices": choices} | more, separators=(",", ":")).encode()


def _completion(message: dict[str, Any], reason: str) -> bytes:
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
    return _body("chat.completion", [choice], usage=_USAGE)


def _event(delta: dict[str, str], reason: str | None = None) -> bytes:
    choice = {"index": 0, "delta": delta, "finish_reason": reason}
    return b"data: %s\n\n" % _body("chat.completion.chunk", [choice])


_WHOLE = _completion({"content": ANSWER}, "stop")
_WORDY = _completion({"content": f"**Yes.** {ANSWER * 15}"}, "stop")
_MESSAGE = json.dumps(
    {"id": "msg_1", "type": "message", "role": "assistant", "model": CLAUDE}
    | {"content": [{"type": "text", "text": ANSWER}], "stop_reason": "end_turn"}
    | {"usage": {"input_tokens": 12, "output_tokens": 8}}
).encode()
_STAMPED = _event({"content": "<%.6f> "})
_OPENING = _event({"role": "assistant", "content": ""})
_PIECES = [_event({"content": piece}) for piece in PIECES]
_CLOSING = _event({}, "stop") + b"data: %s\n\ndata: [DONE]\n\n" % _body(
    "chat.completion.chunk", [], usage=_USAGE
)


async def _handle(request: web.BaseRequest) -> web.StreamResponse:
    _, behaviour, tag, *_ = request.path.split("/")
    if behaviour == "count":
        return web.json_response(_counts[tag])
    _counts[tag] += 1
    asked = await request.content.read()
    if behaviour in _REFUSALS:
        status, code, message, headers = _REFUSALS[behaviour]
        error = {"message": message, "type": code, "param": None, "code": code}
        return web.json_response({"error": error}, status=status, headers=headers)
    if behaviour == "silent":
        await asyncio.Event().wait()
    if behaviour in _DELAYS:
        await asyncio.sleep(_DELAYS[behaviour])
    if b'"stream":true' in asked or b'"stream": true' in asked:
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        with suppress(ConnectionError):
            await response.prepare(request)
            await _stream(response, behaviour)
        return response
    if request.path.endswith("/messages"):
        body = _MESSAGE
    elif behaviour == "looping":
        body = _tool_call(_counts[tag])
    else:
        body = _WORDY if behaviour == "wordy" else _WHOLE
    return web.Response(body=body, content_type="application/json")


async def _stream(response: web.StreamResponse, behaviour: str) -> None:
    await response.write(_OPENING)
    if behaviour in _PAUSES:
        for event in _PIECES:
            await response.write(event)
            if pause := _PAUSES[behaviour]:
                await asyncio.sleep(pause)
        await response.write(_CLOSING)
        return
    if behaviour == "stamped":
        began = time.monotonic()
        for number in range(int(STAMPED_SECONDS * 50)):
            await asyncio.sleep(began + number / 50 - time.monotonic())
            await response.write(_STAMPED % time.monotonic())
        await response.write(_CLOSING)
        return
    half = len(ANSWER) // 2
    await response.write(_event({"content": ANSWER[:half]}))
    while behaviour == "stalling":
        await asyncio.sleep(0.5)
        await response.write(b": keep-alive\n\n")
    if behaviour != "cut":
        await response.write(_event({"content": ANSWER[half:]}) + _CLOSING)


def _tool_call(number: int) -> bytes:
    function = {"name": TOOL, "arguments": '{"order_id":7}'}
    call = {"id": f"call_{number}", "type": "function", "function": function}
    return _completion({"content": None, "tool_calls": [call]}, "tool_calls")


async def _serve() -> None:
    server = web.Server(_handle, access_log=None, handler_cancellation=True)
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    serving = await asyncio.get_running_loop().create_server(server, sock=listener, backlog=4096)
    await serving.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve())
