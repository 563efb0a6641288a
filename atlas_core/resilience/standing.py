"""How one model stands within one call, and what its breakers get to hear of that."""

from atlas_core.errors import AtlasError, ProviderError
from atlas_core.events import Scope
from atlas_core.resilience.breaker import Breaker
from atlas_core.resilience.policy import ATTEMPTS_AFTER_TIMEOUT, consequence
from atlas_core.resilience.route import Candidate


class Standing:
    # A call that is answered at once touches none of these, so they start as class attributes.
    #: Its last error or, if it was never asked, why not.
    error: AtlasError | None = None
    asked = False
    #: The Unix time before which it must not be asked.
    not_before = 0.0
    #: The kind of the last skip that was logged.
    skipped = ""
    #: The open breakers whose permit this call holds.
    permits: tuple[Breaker, ...] = ()
    _uncounted: tuple[Breaker, ProviderError, float] | None = None

    def __init__(self, candidate: Candidate, attempts: int, scope: Scope) -> None:
        self.candidate = candidate
        self.attempts_left = attempts
        self._scope = scope

    async def claim(self, *, last_resort: bool) -> bool:
        """Take the permit of each open breaker, if a probe is due. `release` must follow."""
        opened = self.candidate.open_breakers()
        if any(breaker.probe_in(last_resort=last_resort) for breaker in opened):
            return False
        for breaker in opened:
            if await breaker.claim(self._scope):
                self.permits += (breaker,)
            elif breaker.state.opened_at is not None:
                return False
        return True

    def release(self) -> None:
        for breaker in self.permits:
            breaker.release(self._scope)
        self.permits = ()

    def succeeded(self) -> None:
        self._uncounted = None
        for breaker in self.permits:
            breaker.close(self._scope, "A probe succeeded.")
        self.candidate.provider_breaker.succeeded()
        self.candidate.model_breaker.succeeded()

    def failed(self, error: ProviderError, *, began: float, now: float, amended: bool) -> None:
        """`amended` says that the request was changed, so that it may be sent again at once."""
        self.error, self.asked = error, True
        outcome = consequence(error)
        self.attempts_left = self.attempts_left - 1 if outcome.retry or amended else 0
        if error.kind == "timeout":
            self.attempts_left = min(self.attempts_left, ATTEMPTS_AFTER_TIMEOUT)
        if error.retry_after and not amended:
            self.not_before = now + error.retry_after
            if error.kind == "rate_limit" and not error.blameless:
                self.candidate.model_breaker.rest(error.retry_after)
        if outcome.blames is None:
            return
        provider, model = self.candidate.provider_breaker, self.candidate.model_breaker
        blamed = provider if outcome.blames == "provider" else model
        for breaker in self.permits:
            if breaker is provider and blamed is model and error.status_code:
                breaker.close(self._scope, "The provider answered a probe.")
            else:
                breaker.probe_failed(error, self._scope)
        if outcome.opens_at_once:
            blamed.failed(error, self._scope, began=began, at_once=True)
        elif blamed not in self.permits:
            self._uncounted = (blamed, error, began)

    def count(self, counted: list[Breaker]) -> None:
        """Tell the breaker that the call turns away from this model, unless it knows.

        A failure counts only then, so a blip that the model's own retry cures opens nothing.
        """
        if self._uncounted:
            breaker, error, began = self._uncounted
            self._uncounted = None
            if breaker not in counted:
                counted.append(breaker)
                breaker.failed(error, self._scope, began=began, at_once=False)
