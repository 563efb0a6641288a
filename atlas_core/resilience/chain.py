"""One call's way through a chain: the only retry layer that Atlas has."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Generic, TypeVar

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
from atlas_core.resilience.breaker import Breaker
from atlas_core.resilience.clock import Clock
from atlas_core.resilience.route import Route
from atlas_core.resilience.standing import Standing
from atlas_core.resilience.watchdog import Watchdog

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Obstacle:
    """Why a model cannot be asked. `kind` is that of the `Skip` event."""

    kind: str
    error: AtlasError


class ChainCall(Generic[T]):
    """The policy of one call. A subclass says how an attempt is made; `run` does the rest."""

    #: Set once the consumer has text that it cannot take back: a failure is then final.
    committed = False

    def __init__(
        self,
        route: Route,
        scope: Scope,
        *,
        clock: Clock,
        random: Random,
        emit: Callable[[Event], None],
        streamed: bool = False,
        timeout: float | None = None,
        started: float | None = None,
    ) -> None:
        """`timeout` shortens this call's deadline; no provider is blamed for missing it.

        `started` is the monotonic time from which the deadline counts, if that is not now.
        """
        self.route = route
        self.scope = scope
        self.clock = clock
        self.emit = emit
        self.streamed = streamed
        self._random = random
        self._hurried = timeout is not None and timeout < route.timeouts.deadline
        started = clock.monotonic() if started is None else started
        self.deadline = started + min(route.timeouts.deadline, timeout or float("inf"))
        #: Attempts made so far, the running one included.
        self.number = 0
        self._standings = [Standing(c, route.retry.max_attempts, scope) for c in route.candidates]
        self._last = self._standings[0]
        self._counted: list[Breaker] = []

    async def attempt(self, model: str, watchdog: Watchdog) -> T:
        """Send one request, inside `with watchdog`. Any error but a `ProviderError` is final."""
        raise NotImplementedError

    def obstacle(self, model: str) -> Obstacle | None:
        """What rules the model out for this call, apart from its breakers."""
        return None

    def amend(self, model: str, error: ProviderError) -> bool:
        """Change the request so that this error need not recur, if that can be done."""
        return False

    async def run(self) -> T:
        alone = len(self._standings) == 1
        rounds = 0
        try:
            while True:
                # Open breakers get a second look, as a last resort, once the others have failed.
                for last_resort in (True,) if alone else (False, True):
                    for standing in self._standings:
                        if last_resort and not alone and not standing.candidate.is_open:
                            continue
                        if answer := await self._turn(standing, last_resort):
                            return answer[0]
                await self._pause(rounds)
                rounds += 1
        finally:
            self._last.count(self._counted)

    def _is_ready(self, standing: Standing) -> bool:
        now, name = self.clock.now(), standing.candidate.name
        if standing.attempts_left <= 0 or standing.not_before > now:
            return False
        if obstacle := self.obstacle(name):
            standing.attempts_left = 0
            self._skip(standing, obstacle)
            return False
        rest_until = standing.candidate.model_breaker.state.rest_until
        if rest_until > now:
            # It is the rate limit that a request would meet, so it uses up an attempt too.
            standing.attempts_left -= 1
            standing.not_before = rest_until
            why = f"It asked for a rest, which lasts {describe_wait(rest_until - now)} more."
            error = _unsent(RateLimitError, name, why, retry_after=rest_until - now)
            self._skip(standing, Obstacle("resting", error))
            return False
        return True

    async def _turn(self, standing: Standing, last_resort: bool) -> tuple[T] | None:
        """The model's attempts in this round; the answer comes in a tuple."""
        name = standing.candidate.name
        turns = self.route.retry.attempts_before_fallback
        while turns > 0 and self._is_ready(standing):
            if self.clock.monotonic() >= self.deadline:
                raise self._verdict()
            try:
                if standing.candidate.is_open and not await standing.claim(last_resort=last_resort):
                    self._skip(standing, Obstacle("circuit_open", _open_error(standing)))
                    return None
                if self._last is not standing:
                    self._last.count(self._counted)
                    self._last = standing
                began = self.clock.now()
                self.number += 1
                answer = await self.attempt(name, self._watchdog(name))
            except ProviderError as error:
                amended = not self.committed and self.amend(name, error)
                standing.failed(error, began=began, now=self.clock.now(), amended=amended)
                filtered = isinstance(error, ContentFilterError)
                if self.committed or (filtered and not self.route.fall_back_on_content_filter):
                    raise
                turns -= not amended
            else:
                standing.succeeded()
                return (answer,)
            finally:
                standing.release()
        return None

    def _watchdog(self, model: str) -> Watchdog:
        return Watchdog(
            model,
            self.route.timeouts,
            streamed=self.streamed,
            seconds_left=self.deadline - self.clock.monotonic(),
            deadline_blames=self.number == 1 and not self._hurried,
        )

    def _skip(self, standing: Standing, obstacle: Obstacle) -> None:
        if not standing.asked:
            standing.error = obstacle.error
        if standing.skipped != obstacle.kind:
            standing.skipped = obstacle.kind
            error = obstacle.error
            why = error.provider_message if isinstance(error, ProviderError) else str(error)
            self.emit(
                Skip(
                    time=self.clock.now(),
                    scope=self.scope,
                    model=standing.candidate.name,
                    kind=obstacle.kind,
                    message=why,
                )
            )

    async def _pause(self, rounds: int) -> None:
        """Wait for the next round, or raise if no model is worth waiting for."""
        retry, now = self.route.retry, self.clock.now()
        hopes = [
            standing
            for standing in self._standings
            if standing.attempts_left > 0
            and standing.not_before - now <= retry.max_delay
            and not standing.candidate.is_open
        ]
        if not hopes:
            raise self._verdict()
        first = min(hopes, key=lambda standing: standing.not_before)
        asked_for = first.not_before - now
        own = backoff.delay(retry, rounds) if self.number else 0.0
        seconds = max(own, asked_for) + self._random.uniform(0, retry.jitter)
        if self.clock.monotonic() + seconds >= self.deadline:
            raise self._verdict()
        why = "The provider asked for this wait." if asked_for > own else "Backing off."
        self.emit(
            Wait(
                time=now,
                scope=self.scope,
                model=first.candidate.name,
                kind=first.error.kind if first.error else "ok",
                message=f"No other model can answer. {why}",
                duration=seconds,
            )
        )
        await self.clock.sleep(seconds)
        # A timer may fire a hair early, which must not cost the model its turn.
        while (early := first.not_before - self.clock.now()) > 0:
            await self.clock.sleep(max(early, 0.001))

    def _verdict(self) -> AtlasError:
        late = "The call reached its deadline before this model's turn."
        errors = [
            standing.error or _unsent(ProviderTimeoutError, standing.candidate.name, late)
            for standing in self._standings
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
        return AllModelsFailedError(errors, self.route.chain or "")


def _unsent(
    error: type[ProviderError],
    name: str,
    why: str,
    *,
    retry_after: float | None = None,
    code: str | None = None,
) -> ProviderError:
    provider, _, model = name.partition("/")
    return error(why, provider=provider, model=model, retry_after=retry_after, code=code)


def _open_error(standing: Standing) -> ProviderError:
    candidate = standing.candidate
    breaker = max(
        candidate.open_breakers() or [candidate.model_breaker],
        key=lambda breaker: breaker.probe_in(last_resort=True),
    )
    return _unsent(
        CircuitOpenError,
        candidate.name,
        f"Its breaker is open. {breaker.state.reason}",
        retry_after=breaker.probe_in(last_resort=True),
        code=breaker.state.kind,
    )
