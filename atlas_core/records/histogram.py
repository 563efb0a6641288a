"""Latencies in bins that grow by 9% each, so that histograms of any spans can be added."""

from collections import Counter
from dataclasses import dataclass, field
from math import ceil, log2

_BINS_PER_DOUBLING = 8
_SHORTEST = 0.001


def bin_of(seconds: float) -> int:
    """The number of the bin that holds this latency."""
    return round(log2(seconds / _SHORTEST) * _BINS_PER_DOUBLING) if seconds > _SHORTEST else 0


def seconds_of(number: float) -> float:
    """The latency in the middle of a bin. Its edges lie half a number to either side."""
    return _SHORTEST * 2 ** (number / _BINS_PER_DOUBLING)


@dataclass(frozen=True, slots=True)
class Histogram:
    """How many latencies fell into each bin."""

    bins: Counter[int] = field(default_factory=Counter)

    @property
    def count(self) -> int:
        return self.bins.total()

    def percentile(self, share: float) -> float | None:
        """Seconds, within 5% of the true value; 0.95 gives p95. None if nothing was measured."""
        rank = ceil(share * self.count)
        for number in sorted(self.bins):
            rank -= self.bins[number]
            if rank <= 0:
                return seconds_of(number)
        return None

    def __add__(self, other: "Histogram") -> "Histogram":
        return Histogram(self.bins + other.bins)
