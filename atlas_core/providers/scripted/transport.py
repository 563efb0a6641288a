"""The transport that plays a script."""

import asyncio
import inspect
import math
import threading
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import orjson

from atlas_core.errors import InvalidRequestError
from atlas_core.providers.auth import NoNetwork
from atlas_core.providers.faults.fault import Fault
from atlas_core.providers.http import ConnectionLostError, HttpRequest, HttpResponse, Transport
from atlas_core.providers.liveness import LIVENESS_PROMPT
from atlas_core.providers.scripted import routes
from atlas_core.providers.scripted.received import Received
from atlas_core.providers.scripted.steps import Break, Call, Fail, Hang, Pause, Raw, Say, Step

_POLL_SECONDS = 0.01
_GARBAGE = b'{"broken": [tru'

#: The kinds of error that have no status or body of their own, as the break that causes each.
_BREAKS: dict[str, Break] = {
    "connection": "cut",
    "stream_interrupted": "cut",
    "malformed_response": "garbage",
}


class ScriptedProvider(NoNetwork):
    """Answers each request with the script's next step, in the protocol that it came in.

    The last step repeats. Lists of models and voices take no step, and are not in `requests`.
    Neither do Atlas's probes of a silent model. A probe hangs where the model's next request would,
    and is answered at once otherwise.
    """

    #: Between the keep-alives of a stalled answer.
    keep_alive_seconds = 0.05

    def __init__(self, *steps: Step, models: Sequence[str] = ("model",)) -> None:
        self.models = list(models)
        #: Answers requests for the list of models or voices, in place of the list.
        self.listing: Step | None = None
        self.requests: list[Received] = []
        self.probes: list[Received] = []
        #: The models whose latest request was left to hang.
        self._hung: set[str] = set()
        self._scripts: dict[str | None, deque[Step]] = {}
        self._lock = threading.Lock()
        self.script(*steps or ["Hello."])

    def script(self, step: Step, /, *steps: Step, model: str | None = None) -> None:
        """Replaces the script of one model, or the one for all models that have none."""
        self._scripts[model] = deque((step, *steps))

    def next_step(self, received: Received) -> Step:
        with self._lock:
            script = self._scripts.get(received.model) or self._scripts[None]
            if received.prompt == LIVENESS_PROMPT:
                self.probes.append(received)
                # A function must not be called for it, so its latest step stands for its next.
                hangs_next = callable(script[0]) or isinstance(script[0], Hang)
                return Hang() if hangs_next and received.model in self._hung else "alive"
            self.requests.append(received)
            return script.popleft() if len(script) > 1 else script[0]

    async def pause(self, pause: Pause, received: Received) -> None:
        """All waiting happens here; a hang is a pause of infinite length."""
        if isinstance(pause, threading.Event):
            while not pause.is_set():
                await asyncio.sleep(_POLL_SECONDS)
        elif pause == math.inf:
            await asyncio.Event().wait()
        elif pause:
            await asyncio.sleep(pause)

    async def send(self, request: HttpRequest) -> HttpResponse:
        try:
            received = routes.receive(request)
        except InvalidRequestError as error:
            detail = {"type": "invalid_request_error", "message": error.provider_message}
            body = orjson.dumps({"error": detail | {"param": error.code}})
            return HttpResponse(400, {"content-type": "application/json"}, body)
        if received is None:
            return HttpResponse(404, {"content-type": "text/plain"}, b"Not Found")
        try:
            step = await self._resolve(received)
            if isinstance(step, Hang):
                self._hung.add(received.model)
                step = Raw(delay=math.inf)
            else:
                self._hung.discard(received.model)
            await self.pause(step.delay, received)
            return self._respond(step, received)
        except asyncio.CancelledError:
            received.abandoned = True
            raise

    async def _resolve(self, received: Received) -> Say | Fail | Hang | Raw:
        if received.operation == "models":
            listed = routes.api_of(received).listing(self.models)
            step = self.listing or Raw(body=listed)
        elif received.operation == "voices":
            step = self.listing or Raw(body=routes.api_of(received).voices())
        else:
            step = self.next_step(received)
        while callable(step):
            result = step(received)
            step = await result if inspect.isawaitable(result) else result
        if isinstance(step, str):
            return Say(step)
        if isinstance(step, Call):
            return Say(calls=[step])
        if not isinstance(step, Say | Fail | Hang | Raw):
            raise TypeError(f"{step!r} is no step: use a string, Say, Call, Fail, Hang or Raw.")
        return step

    def _respond(self, step: Say | Fail | Raw, received: Received) -> HttpResponse:
        if isinstance(step, Raw):
            return self._raw(step, received)
        if isinstance(step, Fail):
            return self._fail(step, received)
        if received.stream:
            return self._stream(step, received)
        if isinstance(step.then, Fail):
            return self._fail(step.then, received)
        if received.operation == "text":
            whole = Raw(body=routes.api_of(received).answer(step, received))
        else:
            whole = routes.api_of(received).media(step, received)
        pauses = [piece for piece in step.pieces if not isinstance(piece, str)]
        return self._raw(whole, received, pauses, step.then)

    def _fail(self, fail: Fail, received: Received) -> HttpResponse:
        if fail.kind == "connection":
            raise Fault("connection", fail.message or "Connection refused")
        if fail.kind in _BREAKS:
            begun = "This answer breaks" if fail.kind == "stream_interrupted" else ""
            return self._respond(Say(begun, then=_BREAKS[fail.kind]), received)
        api = routes.api_of(received)
        status, body = api.error(fail)
        if status == 200 and received.stream:
            return self._stream(Say(then=fail), received)
        headers = {}
        if fail.retry_after is not None and api.has_wait_headers:
            headers["retry-after"] = str(math.ceil(fail.retry_after))
            headers["retry-after-ms"] = str(round(fail.retry_after * 1000))
        return self._raw(Raw(status, body, headers=headers), received)

    def _stream(self, say: Say, received: Received) -> HttpResponse:
        api = routes.api_of(received)
        if isinstance(say.then, Fail) and say.then.kind in _BREAKS:
            say = replace(say, then=_BREAKS[say.then.kind])
        frames = list(api.stream(say, received))
        if say.then == "garbage":
            frames.append(b"data: %s\n\n" % _GARBAGE)
        headers, keep_alive = {"content-type": "text/event-stream"}, api.server.writer.keep_alive
        return _ScriptedResponse(200, headers, self, received, frames, say.then, keep_alive)

    def _raw(
        self, raw: Raw, received: Received, pauses: Iterable[Pause] = (), then: Break | None = None
    ) -> HttpResponse:
        content = raw.body.encode() if isinstance(raw.body, str) else raw.body
        headers = {name.lower(): value for name, value in raw.headers.items()}
        if not isinstance(content, bytes):
            content = orjson.dumps(content)
            headers.setdefault("content-type", "application/json")
        if then:
            content = _GARBAGE if then == "garbage" else content[: len(content) // 2]
        frames, then = [*pauses, content], "cut" if raw.cut else then
        return _ScriptedResponse(raw.status, headers, self, received, frames, then, b" ")


class _ScriptedResponse(HttpResponse):
    def __init__(
        self,
        status: int,
        headers: Mapping[str, str],
        provider: ScriptedProvider,
        received: Received,
        frames: list[bytes | Pause],
        then: Break | Fail | None,
        keep_alive: bytes,
    ) -> None:
        super().__init__(status, headers)
        self._provider = provider
        self._received = received
        self._frames = deque(frames)
        self._then = then
        self._keep_alive = keep_alive

    async def read(self) -> bytes:
        while self._frames:
            frame = self._frames.popleft()
            if not isinstance(frame, bytes):
                await self._provider.pause(frame, self._received)
                continue
            self._received.begun = True
            if frame:
                return frame
        if self._then == "cut":
            raise ConnectionLostError
        if self._then == "hang":
            await self._provider.pause(math.inf, self._received)
        if self._then == "stall":
            self._frames.append(self._provider.keep_alive_seconds)
            return self._keep_alive
        return b""

    def close(self) -> None:
        if self._frames or self._then in ("hang", "stall"):
            self._received.abandoned = True


#: What a model says whose failure a drill simulates. The log tells it from a real one by this.
SIMULATED_FAILURE = "Failed on purpose, in a drill."


def failing_transport(kind: str) -> Transport:
    """Answers every request, in any protocol, with an error of this kind."""
    return _Drill(Fail(kind, message=SIMULATED_FAILURE))


class _Drill(ScriptedProvider):
    def __init__(self, fail: Fail) -> None:
        super().__init__()
        self._failure = fail

    def next_step(self, received: Received) -> Step:
        # Drills meet real prompts, which must not be kept.
        return self._failure
