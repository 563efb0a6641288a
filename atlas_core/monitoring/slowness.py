"""Finds the models that are much slower than they used to be. It reads only rollups."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

from atlas_core.common.durations import DAY, MINUTE
from atlas_core.monitoring.outcomes import whole_minute
from atlas_core.records.histogram import Histogram
from atlas_core.records.log_filter import LogFilter
from atlas_core.store.database import Database
from atlas_core.store.log.totals import latencies, totals

Measure = Literal["first_token", "duration"]

#: A model is slow when its median is this many times its usual one, and above its usual p95.
FACTOR = 3.0
# Users do not notice a smaller difference, whatever the factor.
_LEAST_SECONDS = 2.0
# The present is the latest minutes that hold this many answers: at least two, and at most 15.
_RECENT_ANSWERS, _SHORTEST, _LONGEST = 10, 2 * MINUTE, 15 * MINUTE
_USUAL_ANSWERS, _USUAL_SECONDS = 30, 7 * DAY
# A longer prompt explains a later first token, and a longer answer a longer attempt.
_TOKENS: dict[Measure, str] = {"first_token": "input_tokens", "duration": "output_tokens"}


@dataclass(frozen=True, slots=True)
class Slowdown:
    """A model's median latency since `since`, and in the week before, in seconds."""

    measure: Measure
    recent: float
    usual: float
    since: float

    @property
    def description(self) -> str:
        """One sentence of plain text."""
        what = "Its first token" if self.measure == "first_token" else "An answer"
        return f"{what} now takes {self.recent:.1f} s, and usually {self.usual:.1f} s."


def slow_models(db: Database, traffic: str, now: float) -> dict[str, Slowdown]:
    """By "provider/model". A model is judged by its streams' first token, then by duration."""
    start = (now - _USUAL_SECONDS) // DAY * DAY
    week = LogFilter(since=start, traffic=(traffic,), types=("attempt",), kinds=("ok",))
    found: dict[str, Slowdown] = {}
    for measure in _TOKENS:
        for model, slowdown in _slowdowns(db, week, measure, now):
            own = week.replace(models=(model,))
            if model not in found and not _explained_by_tokens(db, own, slowdown):
                found[model] = slowdown
    return found


def can_be_judged(db: Database, traffic: str, model: str, now: float) -> bool:
    """Whether the model has had enough answers lately for `slow_models` to find it slow."""
    since = whole_minute(now - _LONGEST)
    answers = LogFilter(since=since, traffic=(traffic,), types=("attempt",), models=(model,))
    return latencies(db, answers).get((), Histogram()).count >= _RECENT_ANSWERS


def _slowdowns(
    db: Database, week: LogFilter, measure: Measure, now: float
) -> Iterator[tuple[str, Slowdown]]:
    edge = whole_minute(now - _LONGEST)
    by_model = partial(latencies, db, measure=measure, by=("model",))
    minutes: defaultdict[str, dict[int, Histogram]] = defaultdict(dict)
    for (start, model), histogram in by_model(week.replace(since=edge), step=MINUTE).items():
        minutes[model][start] = histogram
    older = cache(lambda: by_model(week.replace(until=edge)))
    for model, own in minutes.items():
        recent, since = _latest(own, now)
        median = recent.percentile(0.5) or 0.0
        if recent.count < _RECENT_ANSWERS or median < _LEAST_SECONDS:
            continue
        earlier = (histogram for start, histogram in own.items() if start < since)
        past = sum(earlier, older().get((model,), Histogram()))
        usual, tail = past.percentile(0.5) or 0.0, past.percentile(0.95) or 0.0
        limit = max(FACTOR * usual, usual + _LEAST_SECONDS, tail)
        if past.count >= _USUAL_ANSWERS and median >= limit:
            yield model, Slowdown(measure, median, usual, since)


def _latest(minutes: Mapping[int, Histogram], now: float) -> tuple[Histogram, int]:
    """The answers that stand for the present, and the start of their first minute."""
    recent, since = Histogram(), whole_minute(now)
    for start in sorted(minutes, reverse=True):
        if recent.count >= _RECENT_ANSWERS and start < whole_minute(now - _SHORTEST):
            break
        recent, since = recent + minutes[start], start
    return recent, since


def _explained_by_tokens(db: Database, week: LogFilter, slowdown: Slowdown) -> bool:
    recent = _mean_tokens(db, week.replace(since=slowdown.since), slowdown.measure)
    usual = _mean_tokens(db, week.replace(until=slowdown.since), slowdown.measure)
    return slowdown.recent < FACTOR * slowdown.usual * recent / usual


def _mean_tokens(db: Database, answers: LogFilter, measure: Measure) -> float:
    tokens: int = sum(getattr(total, _TOKENS[measure]) for total in totals(db, answers))
    # The histograms leave out liveness probes, which would lower the mean.
    count = latencies(db, answers).get((), Histogram()).count
    return max(1.0, tokens / max(1, count))
