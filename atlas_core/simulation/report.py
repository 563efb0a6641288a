"""What a run came to, simulated or recorded."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

_SLOTS = 60
# Seconds. The engine's own work, which a simulation leaves out, can take as long.
_UNNOTICED = 0.01


class Outcome(NamedTuple):
    at: float
    #: Seconds until the whole answer, or the error.
    wait: float
    #: Who answered; None if nobody did.
    model: str | None
    attempts: int


class Slot(NamedTuple):
    """The requests that arrived in one stretch of the timeline."""

    start: float
    by_first: int
    by_backup: int
    failed: int
    p95: float | None


@dataclass(frozen=True, slots=True)
class Report:
    models: tuple[str, ...]
    duration: float
    requests: int
    answered: int
    answered_by_first: int
    attempts: int
    #: Seconds of waiting, over all requests, the failed ones too.
    p50: float
    p95: float
    p99: float
    #: Seconds from the first model's healing until it answers again; None if it never does.
    recovery: float | None
    #: USD; None where a price is unknown.
    cost: Decimal | None
    slots: tuple[Slot, ...]
    #: (time, model or provider, state)
    breaker_changes: tuple[tuple[float, str, str], ...]

    @property
    def share_answered(self) -> float:
        return self.answered / max(1, self.requests)

    @property
    def attempts_per_request(self) -> float:
        return self.attempts / max(1, self.requests)

    @property
    def failed_attempts(self) -> int:
        """Requests that were sent to a failing provider."""
        return self.attempts - self.answered


def disagreements(real: Report, simulated: Report) -> list[str]:
    """The figures in which a simulation misses: by 2 points answered, or by 10% of the others."""
    misses = {
        "the share answered": abs(real.share_answered - simulated.share_answered) > 0.02,
        "attempts": abs(real.attempts - simulated.attempts) > 0.1 * real.attempts,
        "the p95 wait": abs(real.p95 - simulated.p95) > max(0.1 * real.p95, _UNNOTICED),
    }
    return [name for name, missed in misses.items() if missed]


def percentile(ordered: Sequence[float], share: float) -> float:
    """By nearest rank."""
    return ordered[math.ceil(share * len(ordered)) - 1] if ordered else 0.0


def summarize(
    outcomes: Sequence[Outcome],
    models: Sequence[str],
    *,
    duration: float,
    healed_at: float | None,
    cost: Decimal | None,
    breaker_changes: Sequence[tuple[float, str, str]],
) -> Report:
    waits = sorted(outcome.wait for outcome in outcomes)
    slots = _slots(outcomes, models[0], duration)
    by_first = sum(slot.by_first for slot in slots)
    recovery = None
    if healed_at is not None:
        since = (o.at - healed_at for o in outcomes if o.model == models[0] and o.at >= healed_at)
        recovery = min(since, default=None)
    return Report(
        models=tuple(models),
        duration=duration,
        requests=len(outcomes),
        answered=by_first + sum(slot.by_backup for slot in slots),
        answered_by_first=by_first,
        attempts=sum(outcome.attempts for outcome in outcomes),
        p50=percentile(waits, 0.5),
        p95=percentile(waits, 0.95),
        p99=percentile(waits, 0.99),
        recovery=recovery,
        cost=cost,
        slots=slots,
        breaker_changes=tuple(breaker_changes),
    )


def _slots(outcomes: Sequence[Outcome], first: str, duration: float) -> tuple[Slot, ...]:
    width = duration / _SLOTS
    groups: list[list[Outcome]] = [[] for _ in range(_SLOTS)]
    for outcome in outcomes:
        groups[min(_SLOTS - 1, int(outcome.at / width))].append(outcome)
    slots = []
    for index, group in enumerate(groups):
        answers = [outcome.model for outcome in group]
        by_first, failed = answers.count(first), answers.count(None)
        p95 = percentile(sorted(outcome.wait for outcome in group), 0.95) if group else None
        slots.append(Slot(index * width, by_first, len(group) - by_first - failed, failed, p95))
    return tuple(slots)
