"""A model's measured latencies, and what timeouts and hedges would do to them."""

from dataclasses import dataclass, field

from atlas_core.records.histogram import Histogram, bin_of
from atlas_core.resilience.latency import LatencyHistory
from atlas_core.settings import TimeoutSettings
from atlas_core.simulation.simulator import ChainConfig

# As many as a process keeps of a model's latest streams.
_SAMPLES = 200


@dataclass(frozen=True, slots=True)
class MeasuredLatency:
    """Of one model's good answers.

    The log's histograms round by up to 5%, and time a stream's first text and not its reasoning,
    so each count of late answers is an upper bound.
    """

    #: Until a stream's first text.
    first_token: Histogram = field(default_factory=Histogram)
    #: Until the end of any answer, streamed or not.
    duration: Histogram = field(default_factory=Histogram)

    def starts(self) -> list[float]:
        """Times to first output that are spread like the measured ones."""
        count = min(_SAMPLES, self.first_token.count)
        return [self.first_token.percentile((n + 0.5) / count) or 0.0 for n in range(count)]

    def hedged_after(self, config: ChainConfig, model: str, *, streamed: bool) -> float | None:
        """The silence after which the chain asks another model beside this one, if it does."""
        hedging = config.settings.chain_for(config.chain).hedging
        if not (
            hedging.enabled and hedging.max_share and config.settings.models_of(config.chain)[1:]
        ):
            return None
        if hedging.after or not streamed or config.queues(model):
            return hedging.after
        history = LatencyHistory()
        history.seed("", self.starts())
        return history.hedge_after("")

    def starts_cut_off(self, timeouts: TimeoutSettings) -> int:
        """Streams that began too late for these timeouts."""
        return slower_than(self.first_token, min(timeouts.first_token, timeouts.deadline))

    def answers_cut_off(self, timeouts: TimeoutSettings) -> int:
        """Answers that ended too late. `response` limits only those that are not streamed."""
        past_deadline = slower_than(self.duration, timeouts.deadline)
        past_response = slower_than(self.duration, timeouts.response)
        unstreamed = self.duration.count - self.first_token.count
        return max(past_deadline, min(past_response, past_deadline + unstreamed))


def slower_than(latencies: Histogram, seconds: float) -> int:
    """How many of them may have taken longer than that."""
    first = bin_of(seconds)
    return sum(count for number, count in latencies.bins.items() if number >= first)
