"""Runs the production chain, with its pools, limits, hedging and breakers, on virtual time."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING

from atlas_core.common.model_name import ModelName
from atlas_core.errors import AtlasError, SettingsError
from atlas_core.events import BreakerChanged, Event, Scope, Wait
from atlas_core.messages import Usage
from atlas_core.providers.endpoint import resolve
from atlas_core.resilience.attempter import CallTerms
from atlas_core.resilience.balancing import balanced
from atlas_core.resilience.breakers import Breakers
from atlas_core.resilience.chain import ChainCall
from atlas_core.resilience.clock import Clock, VirtualLoop
from atlas_core.resilience.models import Candidate, ModelStates
from atlas_core.resilience.route import plan_route
from atlas_core.resilience.stream import CallerStream
from atlas_core.settings import Settings
from atlas_core.simulation.attempter import AttemptCounts, ModelledAttempter, TooManyAttemptsError
from atlas_core.simulation.environment import (
    MOST_ATTEMPTS,
    MOST_SECONDS,
    Arrival,
    Environment,
    ModelledProviders,
    seeded_random,
)
from atlas_core.simulation.report import (
    ExtraRequests,
    Queueing,
    Report,
    RequestOutcome,
    shown_state,
    summarize,
)

if TYPE_CHECKING:
    from atlas_core.providers.prices import ModelFacts

_SCOPE = Scope()


@dataclass(frozen=True, slots=True)
class ChainConfig:
    """The chain to simulate, with its settings and prices."""

    settings: Settings
    chain: str
    #: By model. If a model that is billed has none, the run's cost is unknown.
    prices: Mapping[str, "ModelFacts"] = field(default_factory=dict)

    def queues(self, model: str) -> bool:
        """Whether the model's server answers one request at a time."""
        provider, model_id = ModelName.parse(model)
        endpoint = resolve(provider, self.settings.all_providers[provider], {}, {})
        return endpoint.profile_of(model_id).one_at_a_time


def simulate(config: ChainConfig, environment: Environment, seed: int = 0) -> Report:
    """Run the chain. It sends and stores nothing, and the same arguments give the same report.

    Raises `SettingsError` if the run makes more than `MOST_ATTEMPTS` attempts.
    """
    loop = VirtualLoop()
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        providers = partial(environment.providers, seed=seed)
        counts = AttemptCounts(MOST_ATTEMPTS)
        return runner.run(Simulation(config, providers, seed, loop.clock, counts).run(environment))


class Simulation:
    """One run of a chain, on the clock of a `VirtualLoop`."""

    def __init__(
        self,
        config: ChainConfig,
        providers: Callable[[Sequence[str]], ModelledProviders],
        seed: int,
        clock: Clock,
        counts: AttemptCounts,
    ) -> None:
        self._config, self._seed, self._clock, self._counts = config, seed, clock, counts
        self._states = ModelStates(Breakers(clock, self._on_breaker_event))
        self._route = plan_route(config.settings, config.chain, self._candidate)
        self._models = [candidate.name for candidate in self._route.candidates]
        self._providers = providers(self._models)
        self._outcomes: list[RequestOutcome] = []
        self._queued: list[float] = []
        self._changes: list[tuple[float, str, str]] = []

    def _candidate(self, name: str) -> Candidate:
        candidate = self._states.candidate(name, self._config.settings)
        candidate.state.liveness.queues = self._config.queues(name)
        return candidate

    def _on_breaker_event(self, event: Event) -> None:
        if isinstance(event, BreakerChanged):
            state = shown_state(event.state, event.kind)
            self._changes.append((event.time, event.model or "", state))

    def learn(self, model: str, seconds: Iterable[float]) -> None:
        """Give a model earlier times to first output, as a process reads them from the log."""
        self._route.candidates[self._models.index(model)].state.latencies.seed("", seconds)

    async def run(self, environment: Environment) -> Report:
        """Play all of the environment's requests."""
        counts, too_many = self._counts, False
        try:
            async with asyncio.TaskGroup() as requests:
                for number, arrival in enumerate(environment.arrivals(self._seed)):
                    await asyncio.sleep(arrival.at - self._clock.now())
                    requests.create_task(self.request(number, arrival))
        except* TooManyAttemptsError:
            too_many = True  # Early releases of Python 3.11 would wrap an error raised in here.
        if too_many:
            raise SettingsError(
                f"These settings make over {MOST_ATTEMPTS:,} attempts here, which is the limit of "
                "a simulation. Lower retry.max_attempts, or simulate fewer requests."
            )
        return summarize(
            self._outcomes,
            self._models,
            first_entry=[candidate.name for candidate in self._route.entries[0]],
            queueing=Queueing.of(self._queued),
            duration=environment.duration,
            fault_end=environment.fault_end(self._models[0]),
            cost=self._cost(counts.billed),
            extra=ExtraRequests.counted(counts.attempts, counts.probes.total()),
            breaker_changes=self._changes,
        )

    async def request(
        self, number: int, arrival: Arrival, *, in_order: bool = False
    ) -> RequestOutcome:
        """Play one request, now. `in_order` takes a pool's members as they are listed."""
        now, patience = self._clock.monotonic, arrival.give_up_after
        limit = asyncio.timeout(patience)

        def on_text(_: str) -> None:
            if patience and not limit.expired():
                limit.reschedule(now() + patience)

        def on_event(event: Event) -> None:
            if isinstance(event, Wait) and event.kind == "queued":
                queued.append(event.duration)

        queued: list[float] = []
        route, random = self._route, seeded_random(self._seed, number)
        if route.has_pools and not in_order:
            # Each request is a conversation of its own.
            route = balanced(route, None, arrival.workload, now(), random)
        stream = None
        if arrival.streamed:
            stream = CallerStream(on_text, restartable=arrival.restartable)
        terms = CallTerms(
            now(),
            stream,
            MOST_SECONDS,
            arrival.patience,
            arrival.workload,
            input_tokens=arrival.input_tokens,
            output_limit=arrival.output_limit,
        )
        idle = route.settings.timeouts.idle
        call = ChainCall(
            route,
            _SCOPE,
            ModelledAttempter(self._providers, self._counts, self._clock, number, arrival, idle),
            terms,
            limiter=self._states.limiter,
            clock=self._clock,
            random=random,
            emit=on_event,
        )
        try:
            async with limit:
                model = await call.run()
        except (AtlasError, TimeoutError):
            model = None
        if seconds := sum(queued) + call.queued_for:
            self._queued.append(seconds)
        wait = now() - arrival.at
        outcome = RequestOutcome(arrival.at, wait, model, call.number, limit.expired())
        self._outcomes.append(outcome)
        return outcome

    def _cost(self, billed: Counter[tuple[str, Usage]]) -> Decimal | None:
        total = Decimal(0)
        for (model, usage), times in billed.items():
            facts = self._config.prices.get(model)
            if facts is None or (cost := facts.cost(usage)) is None:
                return None
            total += cost * times
        return total
