"""The present state of each provider and model, with its figures."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from atlas_core.common.model_name import ModelName
from atlas_core.monitoring.evidence import Evidence, EvidenceReader, Recovery, by_model
from atlas_core.monitoring.outcomes import Tally
from atlas_core.monitoring.slowness import FACTOR, Slowdown, slow_models
from atlas_core.providers.endpoint import Endpoint
from atlas_core.records.histogram import Histogram
from atlas_core.records.log import LogRow, Total
from atlas_core.records.operations import Drain
from atlas_core.resilience.models import InFlight
from atlas_core.resilience.state import STALLED, BreakerState
from atlas_core.settings import Settings
from atlas_core.store.breakers import BreakerRows
from atlas_core.store.database import Database
from atlas_core.store.drains import Drains
from atlas_core.store.in_flight import read_in_flight

State = Literal[
    "healthy",
    "recovered",
    "slow",
    "degraded",
    "failing",
    "stalled",
    "open",
    "half_open",
    "resting",
    "drained",
    "no_key",
    "unknown",
]

WELL = frozenset({"healthy", "recovered"})
WORKING = WELL | {"slow", "degraded"}
#: A call may find such a model working.
USABLE = WORKING | {"unknown"}
OUT = frozenset({"failing", "stalled", "open", "half_open", "resting"})

_OVERDUE_SECONDS = 30
_LONG_QUEUE_SECONDS = 10
# A breaker under a key that was replaced never closes, so another key's shows only this long.
_OTHERS_BREAKER_SECONDS = 3600
# Callers may name any model, so those that the settings leave out have a bound.
_MOST_UNLISTED = 24


@dataclass(frozen=True, slots=True)
class OpenBreaker:
    """A breaker that is open or half-open."""

    #: The model's name, or its provider's.
    name: str
    state: BreakerState
    #: When the next ordinary probe is due.
    probe_at: float
    #: It belongs to a process with another key or address for the provider.
    elsewhere: bool


@dataclass(frozen=True, slots=True)
class Tile:
    """The state and the figures of one provider or model."""

    #: "provider/model", or a provider's name.
    name: str
    state: State
    #: Over the page's span.
    attempts: Tally
    latency: Histogram
    #: Over the minutes that decide its state, without what the requests themselves got wrong.
    recent: Tally
    breaker: OpenBreaker | None
    drain: Drain | None
    rest_until: float = 0.0
    #: The latest probe's or drill's attempt.
    probe: LogRow | None = None
    #: Set where it is much slower than it used to be.
    slowdown: Slowdown | None = None
    #: Of all processes.
    in_flight: InFlight = field(default_factory=InFlight)
    #: Set where it has answered every attempt since a spell of failures.
    recovery: Recovery | None = None
    #: A provider's models.
    models: tuple["Tile", ...] = ()

    @property
    def is_overdue(self) -> bool:
        """Whether an attempt in flight has been silent for far longer than answers take here."""
        usual = self.latency.percentile(0.95) or 0.0
        return self.in_flight.oldest_wait >= max(_OVERDUE_SECONDS, FACTOR * usual)

    @property
    def has_long_queue(self) -> bool:
        """Whether a call has waited for room under its limits for so long that users notice."""
        return self.in_flight.longest_queued >= _LONG_QUEUE_SECONDS


class Tiles:
    """Builds the tiles for one kind of traffic."""

    def __init__(
        self,
        db: Database,
        settings: Settings,
        endpoints: Mapping[str, Endpoint],
        traffic: str,
        now: float,
        attempts: Sequence[Total] = (),
        latencies: Iterable[tuple[str, Histogram]] = (),
    ) -> None:
        """The figures come from a span's `attempts`, by model and kind, and models' `latencies`."""
        self._settings, self._endpoints, self._now = settings, endpoints, now
        self._scripted = traffic == "sandbox"
        self._attempts = by_model(attempts)
        self._latencies = defaultdict[str, Histogram](Histogram)
        for model, histogram in latencies:
            self._latencies[model].bins.update(histogram.bins)
        self._evidence = EvidenceReader(db, settings, traffic, now)
        self._breakers: defaultdict[str, list[tuple[bool, BreakerState]]] = defaultdict(list)
        sandbox = {endpoint.identity for endpoint in endpoints.values() if endpoint.scripted}
        for key, state in BreakerRows(db).load().items():
            if key.identity in sandbox and not self._scripted:
                continue  # Another process may have given the sandbox any name.
            endpoint = endpoints.get(ModelName.parse(key.name).provider)
            own = endpoint is not None and endpoint.identity == key.identity
            self._breakers[key.name].append((own, state))
        self._slow = slow_models(db, traffic, now)
        self._in_flight = read_in_flight(db, traffic, now)
        self._drains = Drains(db).active(now)

    def providers(self) -> tuple[Tile, ...]:
        """A tile for each provider, holding those of its models."""
        listed = [name for name in self._settings.providers if self._belongs(name)]
        families: dict[str, list[Tile]] = {name: [] for name in listed}
        for name in self._names():
            models = families.setdefault(ModelName.parse(name).provider, [])
            if ModelName.parse(name).id:
                models.append(self._model(name))
        return tuple(self._provider(name, models) for name, models in families.items())

    def _belongs(self, name: str) -> bool:
        return self._settings.is_scripted(name) == self._scripted

    def _names(self) -> list[str]:
        listed = list(filter(self._belongs, models_in_use(self._settings)))
        troubled = [
            name
            for name in (*self._drains, *self._breakers)
            if self._belongs(name) and (name in self._drains or self._open_breaker(name, 0.0))
        ]
        busiest = sorted(self._attempts, key=lambda name: -Tally.of(self._attempts[name]).count)
        unlisted = dict.fromkeys(
            [*self._drains.keys() & troubled, *self._in_flight, *busiest, *troubled]
        )
        return [*listed, *[name for name in unlisted if name not in listed][:_MOST_UNLISTED]]

    def _model(self, name: str) -> Tile:
        provider = ModelName.parse(name).provider
        evidence = self._evidence.of(name)
        answered = evidence.answered
        breaker = self._open_breaker(name, answered) or self._open_breaker(provider, answered)
        drain = self._drains.get(name) or self._drains.get(provider)
        slowdown = self._slow.get(name)
        rest_until = max((state.rest_until for _, state in self._breakers.get(name, ())), default=0)

        state: State
        if drain:
            state = "drained"
        elif breaker and breaker.state.kind == STALLED:
            state = "stalled"
        elif breaker:
            state = "half_open" if breaker.state.status(self._now) == "half_open" else "open"
        elif rest_until > self._now:
            state = "resting"
        elif not evidence.latest:
            state = "no_key" if self._lacks_key(provider) else "unknown"
        else:
            state = self._judged(evidence, is_slow=slowdown is not None)
        attempts = Tally.of(self._attempts.get(name, ()))
        latency = self._latencies.get(name, Histogram())
        return Tile(
            name,
            state,
            attempts,
            latency,
            evidence.recent,
            breaker,
            drain,
            rest_until,
            evidence.test,
            slowdown,
            self._in_flight.get(name, InFlight()),
            evidence.recovery,
        )

    def _judged(self, evidence: Evidence, *, is_slow: bool) -> State:
        test, recent = evidence.test, evidence.recent
        ends_with_test = test is not None and test.time == evidence.latest
        if evidence.failed > evidence.answered and (ends_with_test or not recent.answered):
            return "failing"
        if (recent.error_rate or 0) > self._settings.alerts.error_rate and not evidence.recovery:
            return "degraded"
        return "slow" if is_slow else "recovered" if evidence.recovery else "healthy"

    def _provider(self, name: str, models: Sequence[Tile]) -> Tile:
        breaker = self._open_breaker(name, self._evidence.provider_answered(name))
        drain = self._drains.get(name)
        known = {model.state for model in models} - {"unknown", "no_key"}

        state: State
        if drain:
            state = "drained"
        elif breaker and not known & WORKING:
            state = "half_open" if breaker.state.status(self._now) == "half_open" else "open"
        elif not known:
            state = "no_key" if self._lacks_key(name) else "unknown"
        elif known <= OUT - {"resting"} and known != {"stalled"}:
            state = "failing"
        elif known == WELL:
            state = "recovered"
        else:
            state = known.pop() if len(known) == 1 else "degraded"
        attempts = Tally.of(
            part
            for model, parts in self._attempts.items()
            if ModelName.parse(model).provider == name
            for part in parts
        )
        latency = sum(
            (
                each
                for model, each in self._latencies.items()
                if ModelName.parse(model).provider == name
            ),
            Histogram(),
        )
        recent = Tally(0, Counter())
        return Tile(name, state, attempts, latency, recent, breaker, drain, models=tuple(models))

    def _open_breaker(self, name: str, answered: float) -> OpenBreaker | None:
        """This process's if it is open; else another's, unless an answer has come since."""
        reset_timeout = self._settings.breaker_for(ModelName.parse(name).provider).reset_timeout
        recent = max(answered, self._now - _OTHERS_BREAKER_SECONDS)
        found = [
            OpenBreaker(name, state, state.probe_at(reset_timeout), elsewhere=not own)
            for own, state in self._breakers.get(name, ())
            if state.opened_at is not None and (own or state.opened_at > recent)
        ]
        return min(found, key=lambda each: (each.elsewhere, -each.probe_at), default=None)

    def _lacks_key(self, provider: str) -> bool:
        endpoint = self._endpoints.get(provider)
        return endpoint is not None and endpoint.needs_key and not endpoint.key


def models_in_use(settings: Settings) -> list[str]:
    """Every "provider/model" that a chain, a pool, an agent or a budget names, in that order."""
    targets: list[str | None] = []
    for agent in settings.agents.values():
        targets += [agent.chain, agent.judge.chain if agent.judge else None]
    targets += [budget.when_spent for budget in settings.budgets.values()]
    named = (model for target in targets if target for model in settings.models_of(target))
    return list(dict.fromkeys([*settings.listed_models(), *named]))
