"""A breaker's state, and its transitions as pure functions.

They are pure so that a process can apply one to its own copy at once, and later to the copy in
the database that all processes share.

    closed ──failures──▶ open ──one probe claimed──▶ half open ──it succeeds──▶ closed
                          ▲                              │
                          └──it fails, or says nothing───┘
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

#: A probe's permit lasts this long unless its process renews it.
PERMIT_SECONDS = 4.0


class BreakerKey(NamedTuple):
    #: "provider/model", or a provider's name for the breaker of the whole provider.
    name: str
    #: A digest of the provider's address and key, so that one stale key benches nobody else.
    identity: str = ""


@dataclass(frozen=True, slots=True)
class BreakerState:
    """Times are Unix times."""

    #: Failed calls in a row.
    failures: int = 0
    #: When it opened or a probe last failed; None while it is closed.
    opened_at: float | None = None
    #: The kind of the error that opened it, and the reason in words.
    kind: str = ""
    reason: str = ""
    #: The provider's own figure for how long it stays open, in place of `reset_timeout`.
    cool_down: float | None = None
    #: Who holds the permit to probe, and until when.
    prober: str = ""
    permit_until: float = 0.0
    #: A rate limit asked for no requests before this.
    rest_until: float = 0.0

    def status(self, now: float) -> Literal["closed", "open", "half_open"]:
        if self.opened_at is None:
            return "closed"
        return "half_open" if self.permit_until > now else "open"

    def probe_at(self, reset_timeout: float) -> float:
        """When an open breaker's next ordinary probe is due."""
        wait = reset_timeout if self.cool_down is None else self.cool_down
        return (self.opened_at or 0.0) + wait


Transition = Callable[[BreakerState], BreakerState]


def succeeded(state: BreakerState) -> BreakerState:
    """A success that is no probe's. Arriving after the opening, it proves nothing."""
    return replace(state, failures=0) if state.opened_at is None else state


def failed(state: BreakerState, *, threshold: int, opening: BreakerState) -> BreakerState:
    """One more failed call; `opening` is the state to take on reaching the threshold."""
    if state.opened_at is not None:
        return state
    failures = state.failures + 1
    if failures < threshold:
        return replace(state, failures=failures)
    return replace(opening, failures=failures, rest_until=state.rest_until)


def claimed(state: BreakerState, *, prober: str, now: float, opened_at: float) -> BreakerState:
    """Takes the permit, unless another holds it or has probed since `opened_at`."""
    if state.opened_at != opened_at or state.permit_until > now:
        return state
    return replace(state, prober=prober, permit_until=now + PERMIT_SECONDS)


def renewed(state: BreakerState, *, prober: str, until: float) -> BreakerState:
    return replace(state, permit_until=until) if state.prober == prober else state


def released(state: BreakerState, *, prober: str) -> BreakerState:
    """A probe ended without showing whether the model works."""
    return replace(state, prober="", permit_until=0.0) if state.prober == prober else state


def reopened(state: BreakerState, *, prober: str, opening: BreakerState) -> BreakerState:
    """A probe failed."""
    if state.prober != prober:
        return state
    return replace(opening, failures=state.failures + 1, rest_until=state.rest_until)


def closed(_: BreakerState) -> BreakerState:
    """A probe succeeded, or an operator said so."""
    return BreakerState()


def rested(state: BreakerState, *, until: float) -> BreakerState:
    return replace(state, rest_until=max(state.rest_until, until))
