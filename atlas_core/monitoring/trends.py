"""Each model's attempts, failures and latency over time, for its trend lines."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from atlas_core.records.histogram import Histogram
from atlas_core.records.log import Total


class Trend(NamedTuple):
    """A value for each bucket of a span, oldest first; None where nothing was measured."""

    error_rates: list[float | None]
    #: The median of the answers, in seconds.
    latencies: list[float | None]


def model_trends(
    attempts: Iterable[Total], latencies: Mapping[tuple[Any, ...], Histogram], starts: range
) -> dict[str, Trend]:
    """By model. `attempts` are by bucket, model and kind, and `latencies` by bucket and model."""
    ended: defaultdict[str, Counter[int]] = defaultdict(Counter)
    failed = Counter[tuple[int, str]]()
    for part in attempts:
        if part.failed or part.kind == "ok":
            ended[part.model][part.start] += part.count
            failed[part.start, part.model] += part.count * part.failed
    medians = {key: histogram.percentile(0.5) for key, histogram in latencies.items()}
    return {
        model: Trend(
            [failed[start, model] / counts[start] if counts[start] else None for start in starts],
            [medians.get((start, model)) for start in starts],
        )
        for model, counts in ended.items()
    }
