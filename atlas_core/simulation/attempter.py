"""Plays modelled responses as attempts and probes. Every decision is the production chain's."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from atlas_core.errors import ATTEMPT_ERRORS, CircuitOpenError, ProviderError, kind_of
from atlas_core.messages import TextPartDelta, Usage
from atlas_core.resilience.clock import Clock
from atlas_core.resilience.liveness import PROBE_SECONDS, SILENCE_SECONDS
from atlas_core.resilience.models import Candidate
from atlas_core.resilience.race import RunningAttempt
from atlas_core.resilience.selection import Obstacle
from atlas_core.resilience.state import STALLED
from atlas_core.simulation.environment import (
    CUT_AT,
    MOST_SECONDS,
    PROBE_USAGE,
    Arrival,
    ModelledProviders,
    ModelResponse,
)

# Every model writes the same answer of this many characters, so a resumed one matches the text.
_ANSWER_LENGTH = 200
_MOST_PIECES = 100
_UNANSWERED_PROBE = Usage(PROBE_USAGE.input_tokens)


class TooManyAttemptsError(Exception):
    """The run has reached its limit of attempts."""


class SimulatedRequest(NamedTuple):
    """One attempt or probe. Times are seconds from the start of the run."""

    model: str
    began: float
    ended: float
    #: "ok", the kind of its error, "stalled", or why Atlas closed it.
    kind: str
    #: "hedge", "resume" or "probe"; None for an ordinary attempt.
    purpose: str | None = None
    #: When a stream began to write, if it did.
    first_output: float | None = None
    #: The timeout that ended it, such as "first_token".
    code: str | None = None


@dataclass(slots=True)
class AttemptCounts:
    """What all calls of one run have sent, and what it is billed."""

    #: Attempts that the run may still make.
    remaining: int
    #: By purpose and kind.
    attempts: Counter[tuple[str | None, str]] = field(default_factory=Counter)
    #: By model.
    probes: Counter[str] = field(default_factory=Counter)
    billed: Counter[tuple[str, Usage]] = field(default_factory=Counter)
    #: Every request, as it ends. None where only the counts are wanted.
    sent: list[SimulatedRequest] | None = None


class ModelledAttempter:
    """The `resilience.attempter.Attempter` of one simulated call."""

    def __init__(
        self,
        providers: ModelledProviders,
        counts: AttemptCounts,
        clock: Clock,
        request: int,
        arrival: Arrival,
        idle_timeout: float,
    ) -> None:
        self._providers, self._counts, self._now = providers, counts, clock.monotonic
        self._request, self._arrival, self._idle_timeout = request, arrival, idle_timeout
        self._asked: dict[str, int] = {}

    def obstacle(self, model: Candidate) -> Obstacle | None:
        excluded = model.name in self._arrival.excluded
        return Obstacle("drained", CircuitOpenError()) if excluded else None

    def amend(self, model: Candidate, error: ProviderError) -> bool:
        return False

    def detach(self, task: asyncio.Task[Any]) -> None:
        """Does nothing: timers keep the task alive, and the simulation's end cancels it."""

    async def probe(self, model: Candidate, seconds: float) -> bool:
        began, alive = self._now(), False
        try:
            alive = await self._probe(model, seconds)
            return alive
        finally:
            if (sent := self._counts.sent) is not None:
                kind = "ok" if alive else STALLED
                sent.append(SimulatedRequest(model.name, began, self._now(), kind, "probe"))

    async def _probe(self, model: Candidate, seconds: float) -> bool:
        counts, name = self._counts, model.name
        response = self._providers.probe(name, counts.probes[name], self._now())
        counts.probes[name] += 1
        silent = response.kind == "hang" and response.first_output is None
        if silent or response.seconds > seconds:
            counts.billed[name, _UNANSWERED_PROBE] += 1
            await asyncio.sleep(seconds)
            return False
        await asyncio.sleep(response.seconds)
        if response.kind in ("ok", "hang"):
            counts.billed[name, PROBE_USAGE] += 1
            model.state.liveness.probed = self._now()
        if response.kind == "hang":
            await asyncio.sleep(PROBE_SECONDS)
        # As in the engine, a refusal shows that the server is alive.
        return response.kind not in ("hang", "connection", "timeout")

    async def attempt(self, model: Candidate, running: RunningAttempt) -> str:
        counts, name, began = self._counts, model.name, self._now()
        counts.remaining -= 1
        if counts.remaining < 0:
            raise TooManyAttemptsError
        nth = self._asked.get(name, 0)
        self._asked[name] = nth + 1
        response = self._providers.respond(self._request, name, nth, began)
        usage, kind, code = response.usage, response.kind, None
        try:
            with running.watchdog:
                await self._play(response, running)
        except BaseException as failure:
            usage = response.usage_until(self._now() - began)
            code = failure.code if isinstance(failure, ProviderError) else None
            kind = running.closed_as or (STALLED if code == STALLED else kind_of(failure))
            raise
        else:
            if response.kind != "ok":
                # Only a failed connection has no status, and the breakers tell the two apart.
                status = None if response.kind == "connection" else 500
                error = ATTEMPT_ERRORS[response.kind]
                raise error(status_code=status, retry_after=response.retry_after)
            return name
        finally:
            counts.attempts[running.purpose, kind] += 1
            if counts.sent is not None:
                purpose, first = running.purpose, running.first_output
                counts.sent.append(
                    SimulatedRequest(name, began, self._now(), kind, purpose, first, code)
                )
            if usage and running.prefix and response.usage:
                # A request to resume also holds the text that was sent.
                sent = response.usage.output_tokens * len(running.prefix) // _ANSWER_LENGTH
                usage = replace(usage, input_tokens=usage.input_tokens + sent)
            running.usage = usage or Usage(0)
            if usage:
                counts.billed[name, usage] += 1

    async def _play(self, response: ModelResponse, running: RunningAttempt) -> None:
        writes = response.kind == "ok" or response.first_output is not None
        if self._arrival.streamed and writes:
            await self._stream(response, running)
        elif response.kind != "hang":
            await asyncio.sleep(response.seconds)
        if response.kind == "hang":
            await asyncio.sleep(2 * MOST_SECONDS)

    async def _stream(self, response: ModelResponse, running: RunningAttempt) -> None:
        first = response.seconds if response.first_output is None else response.first_output
        await asyncio.sleep(first)
        running.on_delta(TextPartDelta("?" if running.prefix and not response.resumes else "x"))
        length = _ANSWER_LENGTH if response.kind == "ok" else round(CUT_AT * _ANSWER_LENGTH)
        # Text flows steadily. It is reported just often enough that nobody takes it for silence.
        gap = min(self._idle_timeout, SILENCE_SECONDS, self._arrival.give_up_after or MOST_SECONDS)
        writing = response.seconds - first
        pieces, sent = min(int(writing / (0.8 * gap)) + 1, _MOST_PIECES), 1
        for piece in range(1, pieces + 1):
            await asyncio.sleep(writing / pieces)
            written = 1 + (length - 1) * piece // pieces
            running.on_delta(TextPartDelta("x" * (written - sent)))
            sent = written
