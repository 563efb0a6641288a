"""What a process has learned about each model. It outlasts calls, and changes of the settings."""

import math
import threading
from collections import defaultdict, deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakSet, WeakValueDictionary

from atlas_core.common.model_name import ModelName
from atlas_core.errors import ProviderError
from atlas_core.resilience.breaker import Breaker
from atlas_core.resilience.breakers import Breakers
from atlas_core.resilience.clock import Clock
from atlas_core.resilience.headroom import Headroom
from atlas_core.resilience.latency import LatencyHistory
from atlas_core.resilience.limit import METRICS, Limit
from atlas_core.resilience.limiter import Limiter
from atlas_core.resilience.liveness import Liveness
from atlas_core.resilience.load_limits import HedgeBudget, RateLimitBackoff, RetryBudget
from atlas_core.resilience.state import BreakerKey
from atlas_core.settings import ModelSettings, ProviderSettings, Settings

if TYPE_CHECKING:
    from atlas_core.resilience.race import RunningAttempt

#: Callers may name any model, so only this many are remembered once no route uses them.
REMEMBERED_MODELS = 256

_LATEST_WEIGHS = 0.2
# A model that has just recovered takes this many attempts at once. The number doubles at each
# interval, and grows with every answer, until the ramp is over.
_RAMP_START, _RAMP_DOUBLING_SECONDS, _RAMP_SECONDS = 8, 5.0, 30.0


class InFlight(NamedTuple):
    """A model's attempts that have not ended, and the calls that wait for room under its limits."""

    count: int = 0  # type: ignore[assignment]
    #: Seconds for which the most silent attempt has had no output.
    oldest_wait: float = 0.0
    #: A call that any of several models could take counts for the first of them.
    queued: int = 0
    #: Seconds.
    longest_queued: float = 0.0


class ModelState:
    """One model's breakers, signs of life, latencies and budgets for extra requests."""

    #: When a call last passed it over as stalled.
    avoided_at = -math.inf
    #: When it last got an attempt.
    asked_at = -math.inf
    #: Moving averages over its latest attempts.
    failing_share = 0.0
    usual_output_tokens = 256.0

    def __init__(self, provider_breaker: Breaker, model_breaker: Breaker, clock: Clock) -> None:
        self.provider_breaker = provider_breaker
        self.model_breaker = model_breaker
        self.attempts: set[RunningAttempt] = set()
        attempts = self.attempts
        self.liveness = Liveness(model_breaker, clock, lambda: _wake(attempts))
        self.latencies = LatencyHistory()
        self.retries = RetryBudget()
        self.hedges = HedgeBudget()
        self.rate_limits = RateLimitBackoff()
        self.headroom = Headroom()
        self._ramp = (-math.inf, 0)

    @property
    def is_open(self) -> bool:
        """Whether either breaker is open, for any caller."""
        provider, model = self.provider_breaker.state, self.model_breaker.state
        return provider.opened_at is not None or model.opened_at is not None

    def is_ramping_up(self, now: float) -> bool:
        """Whether it has just recovered, and has as many attempts as it should get for now."""
        recovered = max(self.provider_breaker.recovered_at, self.model_breaker.recovered_at)
        if now - recovered >= _RAMP_SECONDS:
            return False
        answers = self._ramp[1] if self._ramp[0] == recovered else 0
        allowed = _RAMP_START * 2 ** ((now - recovered) / _RAMP_DOUBLING_SECONDS) + answers
        return bool(len(self.attempts) >= allowed)

    def failed(self, now: float) -> None:
        """An attempt failed in a way that another might not."""
        self.retries.failed(now)
        self.failing_share += (1 - self.failing_share) * _LATEST_WEIGHS

    def wrote(self, tokens: int) -> None:
        self.usual_output_tokens += (tokens - self.usual_output_tokens) * _LATEST_WEIGHS

    def answered(self, now: float, *, retry: bool) -> None:
        self.failing_share *= 1 - _LATEST_WEIGHS
        self.retries.succeeded(now, retry=retry)
        self.rate_limits.succeeded()
        recovered = max(self.provider_breaker.recovered_at, self.model_breaker.recovered_at)
        if now - recovered < _RAMP_SECONDS:
            self._ramp = (recovered, self._ramp[1] + 1 if self._ramp[0] == recovered else 1)


@dataclass(frozen=True, slots=True)
class Candidate:
    """A model, as far as the policy needs to know it."""

    #: "provider/model", and its two parts.
    name: str
    parsed: ModelName
    state: ModelState
    #: Its share of a pool's calls.
    weight: float
    #: Its own, then its provider's.
    limits: tuple[Limit, ...]


class ModelStates:
    """The `ModelState` of each model in use, under its provider's present address and key."""

    def __init__(self, breakers: Breakers, limiter: Limiter | None = None) -> None:
        """Without a `limiter`, the limits hold for these models' own calls alone."""
        self.breakers = breakers
        self.limiter = limiter or Limiter(breakers.clock)
        self._states: WeakValueDictionary[BreakerKey, ModelState] = WeakValueDictionary()
        self._recent: deque[ModelState] = deque(maxlen=REMEMBERED_MODELS)
        self._known_limits: WeakSet[Limit] = WeakSet()
        self._lock = threading.Lock()

    def candidate(self, name: str, settings: Settings, identity: str = "") -> Candidate:
        """The model of this name. `identity` is the digest of its provider's address and key."""
        parsed, key = ModelName.parse(name), BreakerKey(name, identity)
        breaker = settings.breaker_for(parsed.provider)
        whole = self.breakers.get(BreakerKey(parsed.provider, identity), breaker)
        single = self.breakers.get(key, breaker)
        with self._lock:
            state = self._states.get(key)
            if state is None:
                state = self._states[key] = ModelState(whole, single, self.breakers.clock)
            self._recent.append(state)
        provider = settings.providers.get(parsed.provider)
        own = provider.models.get(parsed.id) if provider else None
        limits = (
            *self._limits(f"model {name}", own),
            *self._limits(f"provider {parsed.provider}", provider),
        )
        return Candidate(name, parsed, state, own.weight if own else 1.0, limits)

    def keep_limits(self, settings: Settings) -> None:
        """Have the limiter hold a share of every limit in `settings`, ready for the first call.

        A limit that is no longer there stops holding back the calls that are queued for it.
        """
        kept: set[Limit] = set()
        for name, provider in settings.providers.items():
            kept.update(self._limits(f"provider {name}", provider))
            for model, own in provider.models.items():
                kept.update(self._limits(f"model {name}/{model}", own))
        with self._lock:
            for limit in set(self._known_limits) - kept:
                limit.removed = True

    def _limits(self, subject: str, table: ModelSettings | ProviderSettings | None) -> list[Limit]:
        values = ((metric, getattr(table, metric, None)) for metric in METRICS)
        limits = [self.limiter.limit(subject, metric, value) for metric, value in values if value]
        with self._lock:
            self._known_limits.update(limits)
        return limits

    def in_flight(self) -> dict[str, InFlight]:
        """By "provider/model", for the models that have any. It may be called from any thread."""
        with self._lock:
            states = list(self._states.items())
        now = self.breakers.clock.monotonic()
        silences, queued = defaultdict[str, list[float]](list), defaultdict[str, list[float]](list)
        for key, state in states:
            for attempt in tuple(state.attempts):
                if attempt.watchdog.active:
                    silences[key.name].append(now - attempt.watchdog.last_output)
        for ticket in self.limiter.tickets():
            queued[ticket.model].append(now - ticket.since)
        return {
            name: InFlight(*_count_and_longest(silences[name]), *_count_and_longest(queued[name]))
            for name in silences | queued
        }


def unsent(
    error: type[ProviderError],
    model: Candidate,
    why: str,
    *,
    retry_after: float | None = None,
    code: str | None = None,
) -> ProviderError:
    """The error of a model that got no request."""
    provider, model_id = model.parsed
    return error(why, provider=provider, model=model_id, retry_after=retry_after, code=code)


def _count_and_longest(waits: list[float]) -> tuple[int, float]:
    return len(waits), max(waits, default=0.0)


def _wake(attempts: "set[RunningAttempt]") -> None:
    for attempt in tuple(attempts):
        attempt.wake_call()
