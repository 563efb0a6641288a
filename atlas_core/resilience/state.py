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

from atlas_core.resilience.callers import EVERYONE, covering, includes

#: The `kind` of a breaker that opened because its model went silent.
STALLED = "stalled"
#: A probe's permit lasts this long unless its process renews it.
PERMIT_SECONDS = 4.0


class BreakerKey(NamedTuple):
    #: "provider/model", or a provider's name for the breaker of the whole provider.
    name: str
    #: A digest of the provider's address and key, so that a stale key affects only its users.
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
    #: Whose calls failed, and so whom it applies to while open; see `callers`.
    callers: str = EVERYONE
    #: The provider's own figure for how long it stays open, in place of `reset_timeout`.
    cool_down: float | None = None
    #: Who holds the permit to probe, and until when.
    prober: str = ""
    permit_until: float = 0.0
    #: A rate limit asked `rest_callers` for no requests before this.
    rest_until: float = 0.0
    rest_callers: str = EVERYONE
    #: When the rest was last extended.
    rested_at: float = 0.0
    #: Until when it applies to more callers than those, and to whom.
    wider_rest_until: float = 0.0
    wider_rest_callers: str = EVERYONE

    def status(self, now: float) -> Literal["closed", "open", "half_open"]:
        if self.opened_at is None:
            return "closed"
        return "half_open" if self.has_permit(now) else "open"

    def has_permit(self, now: float) -> bool:
        """Whether someone is probing. A permit far ahead dates from before a step of the clock."""
        return now < self.permit_until < now + 4 * PERMIT_SECONDS

    def probe_at(self, reset_timeout: float) -> float:
        """When an open breaker's next ordinary probe is due."""
        wait = reset_timeout if self.cool_down is None else self.cool_down
        return (self.opened_at or 0.0) + wait


Transition = Callable[[BreakerState], BreakerState]


def succeeded(state: BreakerState) -> BreakerState:
    """A success that is no probe's. Arriving after the opening, it proves nothing."""
    return replace(state, failures=0, callers=EVERYONE) if state.opened_at is None else state


def failed(state: BreakerState, *, threshold: int, opening: BreakerState) -> BreakerState:
    """One more failed call, by `opening.callers`. At the threshold, `opening` takes effect."""
    if state.opened_at is not None and state.kind != STALLED:
        return replace(state, callers=covering(state.callers, opening.callers))
    failures, callers = state.failures + 1, opening.callers
    if state.failures and threshold > 1:
        callers = covering(state.callers, callers)
    if failures < threshold:
        return replace(state, failures=failures, callers=callers)
    return _opened(state, opening, callers)


def claimed(state: BreakerState, *, prober: str, now: float, opened_at: float) -> BreakerState:
    """Takes the permit, unless another holds it or has probed since `opened_at`."""
    if state.opened_at != opened_at or state.has_permit(now):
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
    return _opened(state, opening, covering(state.callers, opening.callers))


def closed(_: BreakerState) -> BreakerState:
    """A probe succeeded, or an operator said so."""
    return BreakerState()


def rested(state: BreakerState, *, now: float, until: float, caller: str) -> BreakerState:
    """A rate limit named a wait. It applies to others only as long as their own evidence says."""
    if not state.rested_at - PERMIT_SECONDS <= now < state.rest_until:
        fresh = replace(state, wider_rest_until=0.0, wider_rest_callers=EVERYONE)
        return replace(fresh, rest_until=until, rest_callers=caller, rested_at=now)
    if includes(state.rest_callers, caller):
        return replace(state, rest_until=max(state.rest_until, until), rested_at=now)
    both = covering(state.rest_callers, caller)
    if state.wider_rest_until > now:
        both = covering(both, state.wider_rest_callers)
    return replace(
        state,
        rest_until=max(state.rest_until, until),
        rest_callers=caller if until > state.rest_until else state.rest_callers,
        rested_at=now,
        wider_rest_until=max(state.wider_rest_until, min(state.rest_until, until)),
        wider_rest_callers=both,
    )


def stalled(state: BreakerState, *, opening: BreakerState) -> BreakerState:
    """The model answers nothing, whoever asks."""
    return state if state.kind == STALLED else _opened(state, opening, EVERYONE)


def _opened(state: BreakerState, opening: BreakerState, callers: str) -> BreakerState:
    return replace(
        state,
        failures=state.failures + 1,
        opened_at=opening.opened_at,
        kind=opening.kind,
        reason=opening.reason,
        callers=callers,
        cool_down=opening.cool_down,
        prober="",
        permit_until=0.0,
    )
