"""Per-call retry state for one model. It reports the call's outcomes to the model's breakers."""

from typing import Generic

from atlas_core.errors import AtlasError, ProviderError
from atlas_core.events import Scope
from atlas_core.resilience.breaker import Breaker
from atlas_core.resilience.callers import caller_of
from atlas_core.resilience.limiter import Room
from atlas_core.resilience.policy import ATTEMPTS_AFTER_TIMEOUT, consequence
from atlas_core.resilience.route import C
from atlas_core.settings import RetrySettings


class CandidateState(Generic[C]):
    """Times are monotonic."""

    # A call that is answered at once touches few of these, so they start as class attributes.
    #: Its last error or, if it was never asked, why not.
    error: AtlasError | None = None
    #: It has failed in this call, so another attempt is a retry.
    has_failed = False
    #: The request was changed after its last failure, so the next attempt is no retry.
    amended = False
    #: It has an attempt in flight.
    running = False
    #: It must not be asked before this time.
    not_before = float("-inf")
    #: The kind of the last skip that was logged.
    skipped = ""
    #: The open breakers whose permit this call holds.
    permits: tuple[Breaker, ...] = ()
    #: Since when its retry has waited for the retry budget without using up an attempt.
    held_since: float | None = None
    #: What its limits said at the latest look.
    room: Room = "free"
    #: When this call last learned how the model is doing.
    _looked = float("-inf")
    _uncounted: tuple[Breaker, ProviderError, float] | None = None

    def __init__(self, candidate: C, retry: RetrySettings, scope: Scope) -> None:
        self.candidate = candidate
        self.shared = candidate.state
        self.attempts_left = retry.max_attempts
        #: Attempts left in this round.
        self.turns = retry.attempts_before_fallback
        self._retry = retry
        self._scope = scope

    def blocking_breakers(self) -> list[Breaker]:
        """Those that are open for this call's caller."""
        if not self.shared.is_open:
            return []
        both = (self.shared.provider_breaker, self.shared.model_breaker)
        return [breaker for breaker in both if breaker.blocks(self._scope)]

    async def claim(self, *, last_resort: bool) -> bool:
        """Take the permit of each blocking breaker, if a probe is due. `release` must follow."""
        blocking = self.blocking_breakers()
        if any(breaker.probe_in(last_resort=last_resort) for breaker in blocking):
            return False
        for breaker in blocking:
            if await breaker.claim(self._scope):
                self.permits += (breaker,)
            elif breaker.blocks(self._scope):
                self.release()
                return False
        return True

    def release(self) -> None:
        for breaker in self.permits:
            breaker.release(self._scope)
        self.permits = ()

    def lacks_retry_budget(self, now: float) -> bool:
        """Whether the next attempt is a retry that the model's budget does not allow now."""
        is_retry = self.has_failed and not self.amended
        return is_retry and not self.shared.retries.allows(now, self._retry.budget)

    def miss_retry(self, now: float) -> None:
        """Let this round pass without a request, for lack of retry budget.

        Where others' requests have only failed meanwhile, this one would have too, so it uses up
        an attempt. Otherwise the call keeps its attempt, for `max_delay` at most.
        """
        retries, since = self.shared.retries, self.held_since or now
        only_failures = retries.succeeded_at < min(self._looked, since) and (
            retries.failed_at >= self._looked
        )
        self.turns, self._looked = 0, now
        if only_failures or now - since >= self._retry.max_delay:
            self.attempts_left -= 1
            self.held_since = None
        else:
            self.held_since = since

    def start(self, now: float) -> None:
        self.running, self.held_since = True, None
        if not self.has_failed:
            self.shared.retries.called(now)
            self.shared.hedges.called()
        elif not self.amended:
            self.shared.retries.retried(now)

    def succeeded(self, *, began: float, now: float) -> None:
        self._uncounted = None
        for breaker in self.permits:
            breaker.close(self._scope, "A probe succeeded.")
        shared = self.shared
        shared.provider_breaker.succeeded(self._scope, began=began)
        shared.model_breaker.succeeded(self._scope, began=began)
        shared.answered(now, retry=self.has_failed)

    def failed(self, error: ProviderError, *, began: float, now: float, amended: bool) -> None:
        """`amended` says that the request was changed, so that it may be sent again at once."""
        self.shared.retries.waiting += not self.has_failed
        self.error, self.has_failed, self.amended, self._looked = error, True, amended, now
        outcome = consequence(error)
        self.turns -= not amended
        if not (amended and error.remedy == "drop_hint"):  # That must work with no retries too.
            self.attempts_left = self.attempts_left - 1 if outcome.retry or amended else 0
        if error.kind == "timeout":
            self.attempts_left = min(self.attempts_left, ATTEMPTS_AFTER_TIMEOUT)
        if error.retry_after and not amended:
            self.not_before = now + error.retry_after
        if error.blameless:
            return
        if outcome.retry:
            self.shared.failed(now)
        if error.kind == "rate_limit" and error.retry_after:
            self.shared.model_breaker.rest(error.retry_after, self._scope)
        elif error.kind == "rate_limit":
            self.shared.rate_limits.limited(now, caller_of(self._scope))
        elif outcome.blames:
            self._blame(error, outcome.blames == "provider", outcome.opens_at_once, began)

    def count(self, counted: list[Breaker]) -> None:
        """Report one failure to the breaker, when the call leaves this model.

        A failure counts only then, so a blip that the model's own retry cures opens nothing.
        """
        if self._uncounted:
            breaker, error, began = self._uncounted
            self._uncounted = None
            if breaker not in counted:
                counted.append(breaker)
                breaker.failed(error, self._scope, began=began, at_once=False)

    def end(self, counted: list[Breaker]) -> None:
        """The call is over."""
        self.release()
        if self.has_failed:
            self.shared.retries.waiting -= 1
            self.count(counted)

    def _blame(self, error: ProviderError, provider: bool, at_once: bool, began: float) -> None:
        whole, model = self.shared.provider_breaker, self.shared.model_breaker
        blamed = whole if provider else model
        for breaker in self.permits:
            if breaker is whole and blamed is model and error.status_code:
                breaker.close(self._scope, "The provider answered a probe.")
            else:
                breaker.probe_failed(error, self._scope)
        if at_once:
            blamed.failed(error, self._scope, began=began, at_once=True)
        elif blamed not in self.permits:
            self._uncounted = (blamed, error, began)
