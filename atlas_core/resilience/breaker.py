"""The circuit breaker of one model or provider, as one process sees it."""

import math
import secrets
from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

from atlas_core.errors import ProviderError
from atlas_core.events import BreakerChanged, Scope
from atlas_core.resilience import state as transitions
from atlas_core.resilience.callers import EVERYONE, caller_of, covering, includes
from atlas_core.resilience.policy import LONGEST_REST
from atlas_core.resilience.state import STALLED, BreakerKey, BreakerState, Transition
from atlas_core.settings import BreakerSettings

if TYPE_CHECKING:
    from atlas_core.resilience.breakers import Breakers

_BUCKETS = 30


@dataclass(slots=True)
class _WindowBucket:
    start: float
    calls: int = 0
    failures: int = 0
    #: Whose calls failed; None if none did.
    callers: str | None = None


class _FailureWindow:
    """This process's recent calls, in buckets, so that memory does not grow with traffic."""

    def __init__(self) -> None:
        self._buckets: deque[_WindowBucket] = deque(maxlen=_BUCKETS + 1)

    def add(self, now: float, length: float, failed_for: str | None = None) -> None:
        if not self._buckets or now - self._buckets[-1].start >= length / _BUCKETS:
            self._buckets.append(_WindowBucket(now))
        bucket = self._buckets[-1]
        bucket.calls += 1
        if failed_for is not None:
            bucket.failures += 1
            earlier = failed_for if bucket.callers is None else bucket.callers
            bucket.callers = covering(earlier, failed_for)

    def totals(self, since: float, caller: str) -> tuple[int, int, str]:
        """Calls, failed calls, and who made those, `caller` included."""
        recent = [bucket for bucket in self._buckets if bucket.start >= since]
        for bucket in recent:
            caller = caller if bucket.callers is None else covering(caller, bucket.callers)
        return sum(b.calls for b in recent), sum(b.failures for b in recent), caller


class Breaker:
    """Decides from memory. Its waits run on the monotonic clock, so no step of the time moves them.

    While it is open on the evidence of some callers only, everyone else's calls go through. The
    first of those to end closes it, or opens it for that caller too.
    """

    def __init__(self, owner: "Breakers", key: BreakerKey, settings: BreakerSettings) -> None:
        self.key = key
        self.settings = settings
        self.state = BreakerState()
        #: The name on the permit, while a call of this process is probing.
        self.probing = ""
        #: The monotonic time at which it last went from open to closed.
        self._closed_at = -math.inf
        #: The same, but not where it closed because the fault proved to be some callers' own.
        self.recovered_at = -math.inf
        #: The same, where it was open because its model was stalled.
        self.stall_ended_at = -math.inf
        self._owner = owner
        self._clock = owner.clock
        self._window = _FailureWindow()
        self._opened_at = -math.inf
        #: The monotonic time less the Unix time, when the present rest was set.
        self._rest_offset = 0.0

    @property
    def is_stalled(self) -> bool:
        return self.state.kind == STALLED

    def blocks(self, scope: Scope) -> bool:
        """Whether it is open for this caller. A stalled model is avoided, but never blocked."""
        state = self.state
        if state.opened_at is None or state.kind == STALLED:
            return False
        return includes(state.callers, caller_of(scope))

    def opened_before(self, moment: float) -> bool:
        """Whether it has been open since before that monotonic time."""
        return self._opened_at < moment

    def rest_left(self, scope: Scope) -> float:
        """Seconds for which a rate limit still asks this caller to wait."""
        state = self.state
        if not state.rest_until:
            return 0.0
        caller = caller_of(scope)
        if includes(state.rest_callers, caller):
            until = state.rest_until
        elif state.wider_rest_until and includes(state.wider_rest_callers, caller):
            until = state.wider_rest_until
        else:
            return 0.0
        return max(0.0, until + self._rest_offset - self._clock.monotonic())

    def probe_in(self, *, last_resort: bool) -> float:
        """Seconds until an open breaker lets a caller probe; 0 if it does now."""
        state, settings = self.state, self.settings
        wait = settings.reset_timeout if state.cool_down is None else state.cool_down
        if last_resort and settings.last_resort_probe:
            wait = min(wait, settings.last_resort_probe)
        taken = self.probing or state.has_permit(self._clock.now())
        return max(1.0 if taken else 0.0, self._opened_at + wait - self._clock.monotonic())

    async def claim(self, scope: Scope) -> bool:
        """Take the permit to probe. Whoever gets True must `release` it."""
        opened_at = self.state.opened_at
        if opened_at is None or self.probing:
            return False
        prober = self.probing = secrets.token_hex(8)
        now = self._clock.now()
        self._apply(partial(transitions.claimed, prober=prober, now=now, opened_at=opened_at))
        try:
            await self._owner.confirm()
        except BaseException:
            self.release()
            raise
        if self.state.prober != prober:
            self.probing = ""
            return False
        self._announce("half_open", scope, self.state.kind, "One call is probing.")
        return True

    def release(self, scope: Scope | None = None) -> None:
        """Hand the permit back, if the probe's outcome has not done so."""
        prober, self.probing = self.probing, ""
        if self.state.prober == prober:
            self._apply(partial(transitions.released, prober=prober))
            if scope:
                self._announce("open", scope, self.state.kind, "The probe proved nothing.")

    def succeeded(self, scope: Scope, *, began: float) -> None:
        """Count a call whose last attempt `began` at that monotonic time."""
        self._window.add(self._clock.monotonic(), self.settings.window)
        state = self.state
        if state.opened_at is None:
            if state.failures:
                self._apply(transitions.succeeded)
        elif began >= self._opened_at and not self.is_stalled and not self.blocks(scope):
            self.close(scope, "Another caller was answered.")

    def failed(self, error: ProviderError, scope: Scope, *, began: float, at_once: bool) -> None:
        """Count a call whose last attempt `began` at that monotonic time."""
        if self.blocks(scope) or began < self._closed_at:
            return  # It is news of an outage that is already known, or over.
        opened_at = self.state.opened_at
        now, settings, callers = self._clock.monotonic(), self.settings, caller_of(scope)
        self._window.add(now, settings.window, callers)
        calls, failures, failing = self._window.totals(now - settings.window, callers)
        threshold, why = 1, ""
        if not at_once:
            if calls >= settings.min_calls and failures >= settings.failure_rate * calls:
                why, callers = f"{failures} of the last {calls} calls failed", failing
            else:
                threshold = settings.failure_threshold
                why = f"{threshold} calls in a row failed" if threshold > 1 else "A call failed"
        opening = self._opening(error, why, callers)
        self._apply(partial(transitions.failed, threshold=threshold, opening=opening))
        if self.state.opened_at != opened_at:
            self._announce("open", scope, error.kind, opening.reason)

    def probe_failed(self, error: ProviderError, scope: Scope) -> None:
        if self.state.prober == self.probing:
            opening = self._opening(error, "A probe failed", caller_of(scope))
            self._apply(partial(transitions.reopened, prober=self.probing, opening=opening))
            self._announce("open", scope, error.kind, opening.reason)

    def stall(self, scope: Scope) -> None:
        """Open it because the model is silent or, with the permit, because it still is."""
        reason = f"{self.key.name} answers nothing, not even a small probe."
        opening = BreakerState(opened_at=self._clock.now(), kind=STALLED, reason=reason)
        before = self.state
        if self.probing and self.is_stalled:
            self._apply(partial(transitions.reopened, prober=self.probing, opening=opening))
        else:
            self._apply(partial(transitions.stalled, opening=opening))
        if self.state != before:
            self._announce("open", scope, STALLED, reason)

    def close(self, scope: Scope, why: str) -> None:
        was_open = self.state.opened_at is not None
        self._apply(transitions.closed)
        if was_open:
            self._announce("closed", scope, "ok", why)

    def rest(self, seconds: float, scope: Scope) -> None:
        now = self._clock.now()
        until = now + min(seconds, LONGEST_REST)
        self._apply(partial(transitions.rested, now=now, until=until, caller=caller_of(scope)))

    def adopt(self, state: BreakerState) -> None:
        """Take `state` over. A time in the future predates a step of the clock, and means now."""
        old = self.state
        if (state.opened_at, state.rested_at, state.rest_until) != (
            old.opened_at,
            old.rested_at,
            old.rest_until,
        ):
            now, moment = self._clock.now(), self._clock.monotonic()
            if state.opened_at is None and old.opened_at is not None:
                self._closed_at, self._window = moment, _FailureWindow()
                if old.prober or old.callers == EVERYONE:
                    self.recovered_at = moment
                if old.kind == STALLED:
                    self.stall_ended_at = moment
            elif state.opened_at is not None and state.opened_at != old.opened_at:
                self._opened_at = moment - max(0.0, now - state.opened_at)
            if (state.rested_at, state.rest_until) != (old.rested_at, old.rest_until):
                self._rest_offset = moment - max(now, state.rested_at)
        self.state = state

    def _opening(self, error: ProviderError, why: str, callers: str) -> BreakerState:
        # The provider's own words may echo a prompt, and this reason is stored and shown to all.
        what = f"{error.source} {error.summary}."
        wait = error.retry_after if error.kind == "quota" else None
        return BreakerState(
            opened_at=self._clock.now(),
            kind=error.kind,
            reason=f"{why}: {what}" if why else what,
            callers=callers,
            cool_down=min(wait, LONGEST_REST) if wait else None,
        )

    def _apply(self, transition: Transition) -> None:
        self._owner.apply(self, transition)

    def _announce(
        self, state: Literal["closed", "open", "half_open"], scope: Scope, kind: str, why: str
    ) -> None:
        now, name = self._clock.now(), self.key.name
        self._owner.emit(
            BreakerChanged(time=now, scope=scope, model=name, state=state, kind=kind, message=why)
        )
