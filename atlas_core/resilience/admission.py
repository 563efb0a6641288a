"""One call's dealings with its models' rate and concurrency limits."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from atlas_core.errors import ContextOverflowError, ProviderError, RateLimitError
from atlas_core.events import Scope
from atlas_core.resilience.candidate_state import CandidateState
from atlas_core.resilience.limiter import PENDING_SECONDS, Limiter, Permit, Ticket
from atlas_core.resilience.models import Candidate, unsent

# The estimate of a request's tokens errs high, so only one far past a limit is surely too large.
_SURELY_TOO_LARGE = 1.5


class Admission:
    """A full model is passed over. With no model left, the call queues for the first with room."""

    _ticket: Ticket | None = None
    _queued_at: float | None = None
    _pending_until: float | None = None
    #: The models of the ticket's options.
    _awaited: tuple[CandidateState[Any], ...] = ()

    def __init__(
        self, limiter: Limiter, scope: Scope, input_tokens: int, output_limit: int | None
    ) -> None:
        self._limiter = limiter
        self._scope = scope
        self._input_tokens = input_tokens
        self._output_limit = output_limit

    @property
    def is_queued(self) -> bool:
        return self._ticket is not None

    def queued_for(self, now: float) -> float:
        """Seconds since the call began to queue for its next attempt; 0 if it has not."""
        return 0.0 if self._queued_at is None else now - self._queued_at

    def tokens(self, model: Candidate) -> int:
        """What an attempt is expected to use. It is corrected when the attempt ends."""
        usual = model.state.usual_output_tokens
        return self._input_tokens + int(min(self._output_limit or usual, 4 * usual))

    def too_large(self, model: Candidate) -> ProviderError | None:
        """The refusal of a request that the model's whole `tpm` could never admit."""
        for limit in model.limits:
            if limit.metric == "tpm" and self._input_tokens > _SURELY_TOO_LARGE * limit.value:
                why = (
                    f"The request is larger than a whole minute's limit of {limit.value:,} tokens."
                )
                return unsent(ContextOverflowError, model, why, code="tpm")
        return None

    def refusal(self, state: CandidateState[Any], now: float) -> ProviderError | None:
        """Why the model cannot take an attempt now. It sets `state.room`."""
        model, ticket = state.candidate, self._ticket
        if ticket and ticket.granted and self._awaited[ticket.granted[0]] is state:
            state.room = "free"
            return None
        state.room, limit = self._limiter.room(model.limits, self.tokens(model), self._scope)
        if limit is None:
            return None
        if state.room == "pending":
            self._pending_until = self._pending_until or now + PENDING_SECONDS
            state.room = "pending" if now + 1e-6 < self._pending_until else "full"
        why = f"It is at its limit: {limit.metric} = {limit.value:,} for {limit.subject}."
        wait = limit.frees_in(now, limit.need(self.tokens(model)))
        return unsent(RateLimitError, model, why, retry_after=wait, code=limit.metric)

    def wait_for(
        self, states: list[CandidateState[Any]], wake: Callable[[], object], now: float
    ) -> float:
        """Queue for these models, unless the call does already. Returns when to look again."""
        self._queued_at = now if self._queued_at is None else self._queued_at
        if self._ticket is None or self._ticket.granted or self._awaited != tuple(states):
            self.leave()
            options = [(each.candidate.limits, self.tokens(each.candidate)) for each in states]
            tell = partial(_call_on, asyncio.get_running_loop(), wake)
            first = states[0].candidate.name
            self._ticket = Ticket(self._scope, first, self._queued_at, options, tell)
            self._awaited = tuple(states)
            self._limiter.enqueue(self._ticket)
        pending = any(state.room == "pending" for state in states)
        return self._pending_until if pending and self._pending_until else float("inf")

    def take(
        self, state: CandidateState[Any], now: float
    ) -> Callable[[int | None, bool], None] | None:
        """Take the model's room. The result is for `RunningAttempt.release`."""
        ticket, model = self._ticket, state.candidate
        permit: Permit | None = None
        self._queued_at, model.state.asked_at = None, now
        if ticket and ticket.granted and self._awaited[ticket.granted[0]] is state:
            permit = ticket.granted[1]
            self._limiter.cancel(ticket)
            self._ticket = None
        self.leave()
        if not model.limits:
            return None
        held = permit or self._limiter.take(model.limits, self.tokens(model), self._scope)
        return lambda tokens, sent: self._limiter.release(held, tokens=tokens, sent=sent)

    def leave(self) -> None:
        """Leave the queue, and give back room that was granted and not used."""
        if ticket := self._ticket:
            self._ticket = None
            self._limiter.cancel(ticket)
            if ticket.granted:
                self._limiter.release(ticket.granted[1], tokens=None, sent=False)


def _call_on(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    if not loop.is_closed():
        loop.call_soon_threadsafe(callback)
