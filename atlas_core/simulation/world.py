"""What a simulation runs against: when requests arrive, and how each model reacts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Protocol

from atlas_core.messages import Usage

#: The stated limits on one simulation.
MOST_REQUESTS = 100_000
MOST_ATTEMPTS = 1_000_000
LONGEST = 7 * 86_400

#: Seconds from the start: from, and until.
Span = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Arrival:
    at: float
    streamed: bool = False
    #: Its consumer can take text back, as the chat can.
    restartable: bool = False
    #: Models that cannot be asked for it, such as a drained one.
    barred: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Reaction:
    #: "ok", the kind of an error, or "hang".
    kind: str
    #: Until the answer is whole, the error comes or the silence begins.
    seconds: float
    #: Seconds until a stream's first text; None if there is none.
    first_text: float | None = None
    retry_after: float | None = None
    #: What the provider bills, if the attempt runs its course.
    usage: Usage | None = None


#: Given the request's number, the model, how often it has asked that model before, and the time.
Providers = Callable[[int, str, int, float], Reaction]


class World(Protocol):
    """Whatever the settings, a seed gives the same arrivals and the same behaviour."""

    @property
    def duration(self) -> float:
        """Seconds in which requests arrive."""

    def arrivals(self, seed: int) -> Sequence[Arrival]: ...

    def providers(self, models: Sequence[str], seed: int) -> Providers:
        """A chain's models, fresh for one run."""

    def healed_at(self, first_model: str) -> float | None:
        """When the first model's last trouble ends; None if it has none, or never heals."""

    def slowest_answer(self) -> float:
        """Seconds that a healthy model may need, which no suggested timeout goes near."""


def dice(*key: int) -> Random:
    """Chance that depends only on `key`, so that one request's retries shift no other's luck."""
    return Random(hash(key))
