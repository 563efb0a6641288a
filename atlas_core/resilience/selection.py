"""Which of a chain's models one call asks next, and how long it waits when none is ready."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Generic

from atlas_core.errors import (
    AllModelsFailedError,
    AtlasError,
    CircuitOpenError,
    ContentFilterError,
    ContextOverflowError,
    InvalidRequestError,
    ProviderError,
    ProviderTimeoutError,
    RateLimitError,
    UnsupportedFeatureError,
    describe_wait,
)
from atlas_core.events import Event, Scope, Skip, Wait
from atlas_core.resilience import backoff
from atlas_core.resilience.admission import Admission
from atlas_core.resilience.callers import caller_of, includes
from atlas_core.resilience.candidate_state import CandidateState
from atlas_core.resilience.clock import Clock
from atlas_core.resilience.models import unsent
from atlas_core.resilience.route import C, Route

#: A timer may fire this much before its time.
EARLY = 1e-6
# A call that waits for retry budget alone looks again after about this long.
_HELD_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Obstacle:
    """Why a model cannot be asked. `kind` is that of the `Skip` event."""

    kind: str
    error: AtlasError


class Selection(Generic[C]):
    """Goes through the models in rounds. Times are monotonic.

    In each round, healthy models come first, in the chain's order. Those that are open,
    stalled, backing off, ramping up or near their provider's limit follow as a last resort.
    """

    _rounds = 0
    _round_at = math.inf

    def __init__(
        self,
        route: Route[C],
        scope: Scope,
        clock: Clock,
        emit: Callable[[Event], None],
        obstacle: Callable[[C], Obstacle | None],
        admission: Admission,
    ) -> None:
        self._route = route
        self._retry = retry = route.settings.retry
        self._scope = scope
        self._clock = clock
        self._emit = emit
        self._obstacle = obstacle
        self._admission = admission
        self.states = [CandidateState(each, retry, scope) for each in route.candidates]
        #: Models that were passed over as stalled, for the call to have probed.
        self.passed_over: list[CandidateState[C]] = []

    def preferred(self, now: float) -> CandidateState[C] | None:
        """The next healthy model. One whose breaker is open needs its `claim` first."""
        for state in self.states:
            if self._is_ready(state, now):
                reason = self._why_last_resort(state, now)
                if reason is None:
                    return state
                if len(self.states) > 1:
                    self._skip(state, *reason)
            elif state.room == "pending":
                break  # It is not really full, so the call does not overflow.
        return None

    def last_resort(self, now: float, *, stalled: bool) -> CandidateState[C] | None:
        """The next model that can be asked at all. A `stalled` one comes after full ones too."""
        if any(state.room == "pending" for state in self.states):
            return None
        ready = [state for state in self.states if self._is_ready(state, now)]
        state = min(ready, key=self.is_stalled, default=None)
        if state and self.is_stalled(state) and (not stalled or self._can_queue()):
            return None
        return state

    def has_alternative(self, now: float) -> bool:
        """Whether a model that is not stalled can be asked now, or queued for."""
        return any(
            not self.is_stalled(state)
            and (self._is_ready(state, now) or state.room != "free")
            and not any(each.probe_in(last_resort=True) for each in state.blocking_breakers())
            for state in self.states
        )

    def lacking_room(self) -> list[CandidateState[C]]:
        """The models that the latest choice passed over only because of their limits."""
        pending = [state for state in self.states if state.room == "pending"]
        full = [state for state in self.states if state.room == "full"]
        return pending[:1] or [state for state in full if not self.is_stalled(state)] or full

    def is_stalled(self, state: CandidateState[C]) -> bool:
        return state.shared.model_breaker.is_stalled and self._route.settings.hedging.enabled

    def refused(self, state: CandidateState[C]) -> None:
        """The model's breaker gave this call no permit to probe."""
        state.turns = 0
        self._skip(state, "circuit_open", _open_error(state))

    def plan_wait(self, now: float, deadline: float, random: Random) -> float | None:
        """When to choose again; None if no model is worth waiting for."""
        retry, running = self._retry, any(state.running for state in self.states)
        avoids_stalled = running or self._can_queue()
        hopes = [
            state
            for state in self.states
            if state.attempts_left > 0
            and not state.running
            and state.room == "free"
            and (state.has_failed or state.not_before > now or not running)
            and state.not_before - now <= retry.max_delay
            and not state.blocking_breakers()
            and not (avoids_stalled and self.is_stalled(state))
        ]
        backing_off = [state for state in hopes if state.held_since is None]
        if backing_off and self._round_at == math.inf:
            self._plan_round(backing_off, now, deadline, random)
        until = self._round_at if hopes else math.inf
        if len(backing_off) < len(hopes):
            until = min(until, now + random.uniform(0.1, 1) * _HELD_SECONDS)
        return until if until < deadline else None

    def end_wait(self, now: float) -> None:
        """Begin the next round if it is due. A retry that waits for budget needs no round."""
        if now + EARLY >= self._round_at:
            self.begin_round()
        for state in self.states:
            if state.held_since is not None:
                state.turns = self._retry.attempts_before_fallback

    def begin_round(self) -> None:
        self._round_at = math.inf
        for state in self.states:
            state.turns = self._retry.attempts_before_fallback

    def _plan_round(
        self, hopes: list[CandidateState[C]], now: float, deadline: float, random: Random
    ) -> None:
        first = min(hopes, key=lambda state: max(state.not_before, now))
        asked_for = first.not_before - now
        asked = any(state.has_failed for state in self.states)
        own = backoff.delay(self._retry, self._rounds) if asked else 0.0
        if any(state.skipped == "retry_budget" for state in hopes):
            own = max(own, _HELD_SECONDS / 10)  # A round with no request takes no time itself.
        seconds = max(own, asked_for) + random.uniform(0, self._retry.jitter)
        if now + seconds >= deadline:
            return
        self._round_at, self._rounds = now + seconds, self._rounds + 1
        why = "The provider asked for this wait." if asked_for > own else "Backing off."
        self._emit(
            Wait(
                time=self._clock.now(),
                scope=self._scope,
                model=first.candidate.name,
                kind=first.error.kind if first.error else "ok",
                message=f"No other model can answer. {why}",
                duration=seconds,
            )
        )

    def log_queueing(self, state: CandidateState[C], seconds: float) -> None:
        """The wait's length is known only now, so its event is dated back to its start."""
        self._emit(
            Wait(
                time=self._clock.now() - seconds,
                scope=self._scope,
                model=state.candidate.name,
                kind="queued",
                message="Every model was at its limit, so the call waited its turn.",
                duration=seconds,
            )
        )

    def final_error(self) -> AtlasError:
        """What the call raises when it gives up."""
        late = "The call reached its deadline before this model's turn."
        errors = [
            state.error or unsent(ProviderTimeoutError, state.candidate, late)
            for state in self.states
        ]
        if len(errors) == 1:
            return errors[0]
        if filtered := [error for error in errors if isinstance(error, ContentFilterError)]:
            return filtered[0]
        if all(isinstance(e, InvalidRequestError | UnsupportedFeatureError) for e in errors):
            # The one that the caller can best act on: a shorter prompt cures an overflow.
            return max(
                errors,
                key=lambda e: isinstance(e, ContextOverflowError) + isinstance(e, ProviderError),
            )
        return AllModelsFailedError(errors, self._route.chain or "")

    def _can_queue(self) -> bool:
        return any(state.room != "free" and not self.is_stalled(state) for state in self.states)

    def _is_ready(self, state: CandidateState[C], now: float) -> bool:
        state.room = "free"
        if state.running or min(state.turns, state.attempts_left) <= 0:
            return False
        if state.not_before > now + EARLY:
            return False
        if obstacle := self._obstacle(state.candidate):
            state.attempts_left = 0
            self._skip(state, obstacle.kind, obstacle.error)
            return False
        if (rest := state.shared.model_breaker.rest_left(self._scope)) > 1000 * EARLY:
            # It is the rate limit that a request would meet, so it uses up an attempt too.
            state.attempts_left -= 1
            state.not_before, state.held_since = now + rest, None
            why = f"It asked for a rest, which lasts {describe_wait(rest)} more."
            error = unsent(RateLimitError, state.candidate, why, retry_after=rest)
            self._skip(state, "resting", error)
            return False
        if state.has_failed and state.lacks_retry_budget(now):
            state.miss_retry(now)
            why = "Too many of its retries have failed lately, so waiting callers share a few."
            self._skip(state, "retry_budget", unsent(RateLimitError, state.candidate, why))
            return False
        return not state.candidate.limits or self._has_room(state, now)

    def _has_room(self, state: CandidateState[C], now: float) -> bool:
        if refusal := self._admission.too_large(state.candidate):
            state.attempts_left = 0
        elif any(each.probe_in(last_resort=True) for each in state.blocking_breakers()):
            return True  # Its breaker refuses it, which no queue would change.
        else:
            refusal = self._admission.refusal(state, now)
        if refusal and state.room != "pending":
            self._skip(state, "full", refusal)
        return refusal is None

    def _why_last_resort(
        self, state: CandidateState[C], now: float
    ) -> tuple[str, AtlasError] | None:
        """Why a model that is ready should be asked only as a last resort."""
        shared, candidate = state.shared, state.candidate
        if shared.is_open:
            if any(each.probe_in(last_resort=False) for each in state.blocking_breakers()):
                return "circuit_open", _open_error(state)
            if self.is_stalled(state):
                why = shared.model_breaker.state.reason
                return "stalled", unsent(ProviderTimeoutError, candidate, why, code="stalled")
        limits = shared.rate_limits
        if limits.until > now and includes(limits.callers, caller_of(self._scope)):
            why = "It is limiting requests and names no wait, so other models go first."
            return "resting", unsent(RateLimitError, candidate, why)
        if shared.headroom.lacks(self._admission.tokens(candidate), now):
            why = "Its provider says that its rate limit is nearly used up."
            return "near_limit", unsent(RateLimitError, candidate, why)
        if shared.is_ramping_up(now):
            why = "It has just recovered, and gets its traffic back gradually."
            return "recovering", unsent(CircuitOpenError, candidate, why)
        return None

    def _skip(self, state: CandidateState[C], kind: str, error: AtlasError) -> None:
        if not state.has_failed:
            state.error = error
        if state.skipped != kind:
            state.skipped = kind
            if kind == "stalled":
                self.passed_over.append(state)
            why = error.provider_message if isinstance(error, ProviderError) else str(error)
            now, name = self._clock.now(), state.candidate.name
            self._emit(Skip(time=now, scope=self._scope, model=name, kind=kind, message=why))


def _open_error(state: CandidateState[C]) -> ProviderError:
    breaker = max(
        state.blocking_breakers() or [state.shared.model_breaker],
        key=lambda breaker: breaker.probe_in(last_resort=True),
    )
    return unsent(
        CircuitOpenError,
        state.candidate,
        f"Its breaker is open. {breaker.state.reason}",
        retry_after=breaker.probe_in(last_resort=True),
        code=breaker.state.kind,
    )
