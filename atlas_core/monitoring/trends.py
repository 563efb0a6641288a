"""Each model's attempts, failures and latency over time, for its trend lines."""

from collections import Counter, defaultdict
from typing import NamedTuple

from atlas_core.records.log_filter import LogFilter
from atlas_core.store.database import Database
from atlas_core.store.log.totals import latencies, totals


class Trend(NamedTuple):
    """A value for each bucket of a span, oldest first; None where nothing was measured."""

    error_rates: list[float | None]
    #: The median of the answers, in seconds.
    latencies: list[float | None]


def model_trends(db: Database, attempts: LogFilter, *, step: int, now: float) -> dict[str, Trend]:
    """By model, for those with attempts. The filter's span begins at a multiple of `step`."""
    starts = range(int(attempts.since or 0), int(now) + 1, step)
    ended: defaultdict[str, Counter[int]] = defaultdict(Counter)
    failed = Counter[tuple[int, str]]()
    for part in totals(db, attempts, by=("model", "kind"), step=step):
        if part.failed or part.kind == "ok":
            ended[part.model][part.start] += part.count
            failed[part.start, part.model] += part.count * part.failed
    medians = {
        key: histogram.percentile(0.5)
        for key, histogram in latencies(db, attempts, by=("model",), step=step).items()
    }
    return {
        model: Trend(
            [failed[start, model] / counts[start] if counts[start] else None for start in starts],
            [medians.get((start, model)) for start in starts],
        )
        for model, counts in ended.items()
    }
