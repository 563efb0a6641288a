"""Follows one call through one kind of trouble, request by request, on the production chain."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from atlas_core.resilience.clock import VirtualLoop
from atlas_core.resilience.liveness import PROBE_SECONDS
from atlas_core.simulation.attempter import AttemptCounts, SimulatedRequest, TooManyAttemptsError
from atlas_core.simulation.environment import CUT_AT, PROBE_LATENCY, Arrival, ModelResponse, Span
from atlas_core.simulation.measured import MeasuredLatency
from atlas_core.simulation.simulator import ChainConfig, Simulation

Trouble = Literal["errors", "rate_limit", "hang", "cut_stream", "all_down"]

#: Seconds for which the first model answers with errors, and for which it limits the rate.
ERRORS_LAST, RATE_LIMIT_LASTS = 5.0, 20.0
#: Seconds until the first token and until the whole answer, for a model with no measurements.
ASSUMED_FIRST_TOKEN, ASSUMED_DURATION = 0.5, 2.0
#: A call is followed for at most this many attempts, and this many seconds of silence.
MOST_ATTEMPTS_FOLLOWED, LONGEST_FOLLOWED = 400, 4 * 3600.0

_ERROR_SECONDS = 0.2
_NO_WAIT = 0.001
_UNMEASURED = MeasuredLatency()


@dataclass(frozen=True, slots=True)
class CallTrace:
    """What one caller went through. Times are seconds from the start of the call."""

    #: Attempts and probes, in the order in which they began.
    requests: tuple[SimulatedRequest, ...]
    #: Until the whole answer or the error.
    seconds: float
    #: Who answered; None if nobody did.
    model: str | None
    #: The call was still going on when it reached a limit of the simulation.
    unfinished: bool

    @property
    def attempts(self) -> list[SimulatedRequest]:
        return [each for each in self.requests if each.purpose != "probe"]

    @property
    def unanswered_probes(self) -> list[Span]:
        """The spans after which a probe counted as unanswered."""
        silent = (p for p in self.requests if p.purpose == "probe" and p.kind != "ok")
        spans = ((each.began, each.began + PROBE_SECONDS) for each in silent)
        return [span for span in spans if span[1] <= self.seconds]

    @property
    def waits(self) -> list[Span]:
        """The spans in which the call had no attempt in flight."""
        waits, busy_until = [], 0.0
        for began, ended in [*((a.began, a.ended) for a in self.attempts), (self.seconds, 0.0)]:
            if began - busy_until > _NO_WAIT:
                waits.append((busy_until, began))
            busy_until = max(busy_until, ended)
        return waits


def trace_call(
    config: ChainConfig,
    trouble: Trouble,
    measured: Mapping[str, MeasuredLatency],
    *,
    streamed: bool,
) -> CallTrace:
    """One call to a chain whose breakers are closed. A healthy model takes its median time."""
    loop, sent = VirtualLoop(), list[SimulatedRequest]()
    counts = AttemptCounts(MOST_ATTEMPTS_FOLLOWED, sent=sent)
    models = _TroubledModels(trouble, measured)
    arrival = Arrival(0.0, streamed or trouble == "cut_stream", give_up_after=LONGEST_FOLLOWED)
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        simulation = Simulation(config, lambda _: models, 0, loop.clock, counts)
        for model in config.settings.models_of(config.chain) if arrival.streamed else ():
            simulation.learn(model, measured.get(model, _UNMEASURED).starts())
        try:
            outcome = runner.run(simulation.request(0, arrival, in_order=True))
            answered_by, unfinished = outcome.model, outcome.gave_up
        except TooManyAttemptsError:
            answered_by, unfinished = None, True
        seconds = loop.time()
    # Closing the loop has ended the probes that outlived the call.
    requests = sorted((each for each in sent if each.began < seconds), key=lambda each: each.began)
    return CallTrace(tuple(requests), seconds, answered_by, unfinished)


class _TroubledModels:
    """`ModelledProviders` of which the one that is asked first has the trouble."""

    def __init__(self, trouble: Trouble, measured: Mapping[str, MeasuredLatency]) -> None:
        self._trouble, self._measured = trouble, measured
        self._first: str | None = None

    def respond(self, request: int, model: str, nth: int, now: float) -> ModelResponse:
        self._first = self._first or model
        own = self._measured.get(model, _UNMEASURED)
        whole = own.duration.percentile(0.5) or ASSUMED_DURATION
        first = min(whole, own.first_token.percentile(0.5) or ASSUMED_FIRST_TOKEN)
        if self._trouble == "cut_stream" and model == self._first and not nth:
            return ModelResponse("stream_interrupted", first + CUT_AT * (whole - first), first)
        return self._failure(model, now) or ModelResponse("ok", whole, first)

    def probe(self, model: str, nth: int, now: float) -> ModelResponse:
        return self._failure(model, now) or ModelResponse("ok", PROBE_LATENCY)

    def _failure(self, model: str, now: float) -> ModelResponse | None:
        trouble = self._trouble if model == self._first else None
        if self._trouble == "all_down" or (trouble == "errors" and now < ERRORS_LAST):
            return ModelResponse("server", _ERROR_SECONDS)
        if trouble == "rate_limit" and now < RATE_LIMIT_LASTS:
            return ModelResponse("rate_limit", _ERROR_SECONDS, retry_after=RATE_LIMIT_LASTS - now)
        return ModelResponse("hang", 0.0) if trouble == "hang" else None
