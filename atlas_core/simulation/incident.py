"""A recorded stretch of traffic, as a world in which other settings can be tried."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from atlas_core.simulation.report import Report, percentile
from atlas_core.simulation.world import Arrival, Providers, Reaction, Span, dice

# A model's state at a moment is sampled from this many attempts on either side of it.
_NEIGHBOURS = 4


class Observation(NamedTuple):
    """One recorded attempt."""

    at: float
    #: The number of the request that made it.
    request: int
    reaction: Reaction


@dataclass(frozen=True)
class Incident:
    #: The Unix time of second 0.
    since: float
    duration: float
    recorded: Report
    requests: tuple[Arrival, ...]
    #: Each model's attempts, oldest first.
    observations: Mapping[str, Sequence[Observation]]
    #: Calls that are not replayed: cancelled, refused by a budget, or not for text.
    left_out: int

    @property
    def reach(self) -> float:
        """Seconds to either side for which an attempt speaks."""
        return max(self.duration / 200, 3 * self.duration / len(self.requests))

    def arrivals(self, seed: int) -> Sequence[Arrival]:
        return self.requests

    def providers(self, models: Sequence[str], seed: int) -> Providers:
        reach, typical = self.reach, self._typical_answer()
        times = {model: [seen.at for seen in self.observations.get(model, ())] for model in models}
        own: dict[tuple[int, str], list[Observation]] = {}
        for model, attempts in self.observations.items():
            for attempt in attempts:
                own.setdefault((attempt.request, model), []).append(attempt)

        def react(request: int, model: str, nth: int, now: float) -> Reaction:
            if not times[model]:
                return typical
            made = own.get((request, model), ())
            if nth < len(made) and abs(made[nth].at - now) <= reach:
                return made[nth].reaction  # This very attempt was made, so its fate is known.
            index = bisect_left(times[model], now)
            around = self.observations[model][max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS]
            near = [seen for seen in around if abs(seen.at - now) <= reach]
            if near:
                return dice(seed, request, models.index(model), nth).choice(near).reaction
            return min(around, key=lambda seen: abs(seen.at - now)).reaction

        return react

    def healed_at(self, first_model: str) -> float | None:
        for later, earlier in pairwise(reversed(self.observations.get(first_model, ()))):
            if later.reaction.kind != "ok":
                break
            if earlier.reaction.kind != "ok":
                return (earlier.at + later.at) / 2
        return None

    def slowest_answer(self) -> float:
        return percentile(sorted(answer.seconds for answer in self._answers()), 1.0)

    def unobserved(self, model: str) -> list[Span]:
        """Where the model's behaviour is an estimate: the nearest attempt's, or good health."""
        reach = self.reach
        times = [
            -reach,
            *(seen.at for seen in self.observations.get(model, ())),
            self.duration + reach,
        ]
        gaps = ((a + reach, min(self.duration, b - reach)) for a, b in pairwise(times))
        return [(start, end) for start, end in gaps if end > start]

    def _answers(self) -> list[Reaction]:
        reactions = (seen.reaction for each in self.observations.values() for seen in each)
        return [reaction for reaction in reactions if reaction.kind == "ok"]

    def _typical_answer(self) -> Reaction:
        answers = {answer.seconds: answer for answer in self._answers()}
        return answers[median_low(answers)] if answers else Reaction("ok", 1.0)
