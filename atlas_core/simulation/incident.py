"""A recorded span of traffic, as an environment in which other settings can be tried."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple, Self

from atlas_core.resilience.liveness import SILENCE_SECONDS
from atlas_core.simulation.environment import (
    DEFAULT_RESUME_SUCCESS,
    PROBE_LATENCY,
    Arrival,
    ModelResponse,
    Span,
    seeded_random,
)
from atlas_core.simulation.report import Report

# A model's state at a moment is sampled from this many attempts on either side of it.
_NEIGHBOURS = 4
#: Stands for the request's number in the observation of a probe.
PROBE = -1


class Observation(NamedTuple):
    """One recorded attempt or probe."""

    at: float
    #: The number of the request that made it, or `PROBE`.
    request: int
    response: ModelResponse
    #: It was asked to resume a stream, so its `response.resumes` is known.
    resumed: bool = False


@dataclass(frozen=True)
class RecordedIncident:
    """The calls to one chain in a span of the log, and what each model did."""

    #: The Unix time of second 0.
    since: float
    duration: float
    recorded: Report
    requests: tuple[Arrival, ...]
    #: Each model's attempts and failed probes, oldest first.
    observations: Mapping[str, Sequence[Observation]]
    #: Calls that are not replayed: cancelled, refused by a budget, or not for text.
    left_out: int
    #: Each model's probes, oldest first.
    probes: Mapping[str, Sequence[Observation]] = field(default_factory=dict)

    @property
    def radius(self) -> float:
        """An attempt is evidence of its model's state for this many seconds before and after."""
        return max(self.duration / 200, 3 * self.duration / len(self.requests))

    @property
    def resume_success(self) -> float:
        """The share of the recorded resumes that went on from the text."""
        seen = (seen for each in self.observations.values() for seen in each)
        resumes = [each.response.resumes for each in seen if each.resumed]
        return sum(resumes) / len(resumes) if resumes else DEFAULT_RESUME_SUCCESS

    def arrivals(self, seed: int) -> Sequence[Arrival]:
        return self.requests

    def providers(self, models: Sequence[str], seed: int) -> "_RecordedProviders":
        return _RecordedProviders(self, models, seed)

    def fault_end(self, first_model: str) -> float | None:
        for later, earlier in pairwise(reversed(self.observations.get(first_model, ()))):
            if later.response.kind != "ok":
                break
            if earlier.response.kind != "ok":
                return (earlier.at + later.at) / 2
        return None

    def slowest_answer(self) -> float:
        return max((answer.seconds for answer in self.answers()), default=0.0)

    def longest_silence(self) -> float:
        return max((each.first_output or each.seconds for each in self.answers()), default=0.0)

    def without_faults(self) -> Self:
        answers = {
            model: [seen for seen in each if seen.response.kind == "ok"]
            for model, each in self.observations.items()
        }
        return replace(self, observations=answers, probes={})

    def unobserved(self, model: str) -> list[Span]:
        """Where the model's behaviour is an estimate: the nearest attempt's, or good health."""
        radius = self.radius
        seen = (each.at for each in self.observations.get(model, ()))
        times = [-radius, *seen, self.duration + radius]
        gaps = ((a + radius, min(self.duration, b - radius)) for a, b in pairwise(times))
        return [(start, end) for start, end in gaps if end > start]

    def answers(self) -> list[ModelResponse]:
        """The responses of all attempts that succeeded."""
        responses = (seen.response for each in self.observations.values() for seen in each)
        return [response for response in responses if response.kind == "ok"]


class _RecordedProviders:
    """Gives an attempt its recorded response, or else that of an attempt close by in time."""

    def __init__(self, incident: RecordedIncident, models: Sequence[str], seed: int) -> None:
        self._incident, self._models, self._seed = incident, models, seed
        self._radius, self._resume_success = incident.radius, incident.resume_success
        answers = {answer.seconds: answer for answer in incident.answers()}
        self._typical = answers[median_low(answers)] if answers else ModelResponse("ok", 1.0)
        self._own: dict[tuple[int, str], list[Observation]] = {}
        for model, attempts in incident.observations.items():
            for attempt in attempts:
                self._own.setdefault((attempt.request, model), []).append(attempt)

    def respond(self, request: int, model: str, nth: int, now: float) -> ModelResponse:
        made = self._own.get((request, model), ())
        if nth < len(made) and abs(made[nth].at - now) <= self._radius:
            if made[nth].resumed:
                return made[nth].response
            response = made[nth].response
        else:
            response = self._sample(request, model, nth, now)
        if not self._incident.requests[request].streamed:
            return response
        draw = seeded_random(self._seed, request, nth).random()
        return replace(response, resumes=draw < self._resume_success)

    def probe(self, model: str, nth: int, now: float) -> ModelResponse:
        near = _around(self._incident.probes.get(model, ()), now)
        nearest = min(near, key=lambda seen: abs(seen.at - now), default=None)
        if nearest and abs(nearest.at - now) <= SILENCE_SECONDS / 2:
            return nearest.response
        response = self._sample(PROBE, model, nth, now)
        if response.kind != "ok":
            return response
        return ModelResponse("ok", min(response.first_output or response.seconds, PROBE_LATENCY))

    def _sample(self, request: int, model: str, nth: int, now: float) -> ModelResponse:
        around = _around(self._incident.observations.get(model, ()), now)
        if not around:
            return self._typical
        if near := [seen for seen in around if abs(seen.at - now) <= self._radius]:
            random = seeded_random(self._seed, request, self._models.index(model), nth)
            return random.choice(near).response
        return min(around, key=lambda seen: abs(seen.at - now)).response


def _around(observations: Sequence[Observation], now: float) -> Sequence[Observation]:
    index = bisect_left(observations, now, key=lambda seen: seen.at)
    return observations[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS]
