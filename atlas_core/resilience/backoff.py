"""How long a chain waits between rounds, and what that comes to at worst."""

import math
from dataclasses import dataclass

from atlas_core.resilience.policy import ATTEMPTS_AFTER_TIMEOUT
from atlas_core.settings import RetrySettings, TimeoutSettings

# Beyond this many doublings any delay has reached its cap, and floats would overflow.
_DOUBLINGS = 200


def delay(retry: RetrySettings, round_index: int) -> float:
    """The wait after round `round_index`, counted from 0, before jitter."""
    return min(retry.max_delay, retry.base_delay * 2.0 ** min(round_index, _DOUBLINGS))


def rounds(retry: RetrySettings) -> int:
    """How often a chain can go through its models."""
    return -(-retry.max_attempts // retry.attempts_before_fallback)


@dataclass(frozen=True, slots=True)
class WorstCase:
    attempts: int
    #: Seconds until the call fails, when every attempt fails at once.
    failing_fast: float
    #: Seconds until it fails, when every model hangs on a call that is not streamed.
    hanging: float


def worst_case(retry: RetrySettings, timeouts: TimeoutSettings, models: int) -> WorstCase:
    """The most that one call can cost when no model answers and none names a wait."""
    made, _ = _waits(retry, timeouts.deadline, jitter=0.0)
    _, slept = _waits(retry, timeouts.deadline, retry.jitter)
    each = min(retry.max_attempts, (made + 1) * retry.attempts_before_fallback)
    hangs = min(retry.max_attempts, 1 + ATTEMPTS_AFTER_TIMEOUT)
    pause = delay(retry, 0) + retry.jitter if hangs > retry.attempts_before_fallback else 0.0
    hanging = min(timeouts.deadline, models * hangs * timeouts.response + pause)
    return WorstCase(models * each, slept, hanging)


def _waits(retry: RetrySettings, deadline: float, jitter: float) -> tuple[int, float]:
    """The number of waits that fit before the deadline, and their sum."""
    most = rounds(retry) - 1
    slept = 0.0
    for index in range(min(most, _DOUBLINGS)):
        wait = delay(retry, index) + jitter
        if slept + wait >= deadline:
            return index, slept
        slept += wait
    if most <= _DOUBLINGS:
        return most, slept
    steady = delay(retry, _DOUBLINGS) + jitter
    more = most - _DOUBLINGS
    if steady:
        more = min(more, math.ceil((deadline - slept) / steady) - 1)
    return _DOUBLINGS + more, slept + more * steady
