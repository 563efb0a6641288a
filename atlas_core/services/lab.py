"""What the lab, the Chains page and the demo outage need of the engine and the log."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from atlas_core.access import Role
from atlas_core.common.durations import DAY, HOUR
from atlas_core.common.model_name import ModelName
from atlas_core.demo import outage
from atlas_core.demo.outage import Outage
from atlas_core.records.histogram import Histogram
from atlas_core.records.log_filter import LogFilter
from atlas_core.services.base import EngineService, requires
from atlas_core.settings import Settings
from atlas_core.simulation.incident import RecordedIncident
from atlas_core.simulation.measured import MeasuredLatency
from atlas_core.simulation.recording import TRAFFIC, read_incident
from atlas_core.simulation.simulator import ChainConfig
from atlas_core.store.log.totals import latencies, totals
from atlas_core.store.settings import SettingsHistory


class IncidentSettings(NamedTuple):
    """The settings under which an incident happened, as far as they are known."""

    config: ChainConfig
    #: Where they come from, in words.
    source: str
    #: They hold the chain. If not, it is made up from the log, with their defaults.
    has_chain: bool
    #: Someone saved others during the incident.
    changed: bool


class LabService(EngineService):
    """For operators."""

    @requires(Role.OPERATOR)
    def chain_config(
        self, settings: Settings, chain: str, incident: RecordedIncident | None = None
    ) -> ChainConfig:
        """A chain to simulate, with its prices. One that `settings` lack comes from `incident`."""
        if incident and not _defines(settings, chain):
            settings = _with_recorded_chain(settings, chain, incident)
        known = self._engine.settings.all_providers
        prices = {
            name: self._engine.facts(name)
            for name in settings.models_of(chain)
            if ModelName.parse(name).provider in known
        }
        return ChainConfig(settings, chain, prices)

    @requires(Role.OPERATOR)
    def chains_called(self, since: float, until: float) -> list[str]:
        """The chains that were called in a span, the busiest first."""
        wanted = LogFilter(since=since, until=until, types=("call",), traffic=TRAFFIC)
        found = totals(self._engine.db, wanted, by=("chain",))
        return [each.chain for each in sorted(found, key=lambda each: -each.count) if each.chain]

    @requires(Role.OPERATOR)
    def measured(self, models: Sequence[str]) -> dict[str, MeasuredLatency]:
        """The latencies of each model's good answers in the last week, in any chain."""
        db, wanted = self._engine.db, self._answers("attempt", 7 * DAY).replace(models=(*models,))
        starts = latencies(db, wanted, measure="first_token", by=("model",))
        ends = latencies(db, wanted, by=("model",))
        return {
            model: MeasuredLatency(*(each.get((model,), Histogram()) for each in (starts, ends)))
            for model in models
        }

    @requires(Role.OPERATOR)
    def answers_by_model(self, chain: str) -> dict[str, int]:
        """How many of a chain's calls each model answered in the last day."""
        wanted = self._answers("call", DAY).replace(chains=(chain,))
        return {each.model: each.count for each in totals(self._engine.db, wanted, by=("model",))}

    def _answers(self, event_type: str, span: float) -> LogFilter:
        # From a whole hour, so that only rollups are read.
        since = (self._engine.clock.now() - span) // HOUR * HOUR
        return LogFilter(since=since, types=(event_type,), kinds=("ok",), traffic=TRAFFIC)

    @requires(Role.OPERATOR)
    def incident_reader(
        self, chain: str, since: float, until: float
    ) -> Callable[[], RecordedIncident]:
        """A function that reads a span of the log as an incident. Another process can run it."""
        revision = SettingsHistory(self._engine.db).in_force_at(until)
        then = revision.settings if revision else Settings()
        read = partial(read_incident, self._engine.db.location, chain, since, until)
        if not _defines(then, chain):
            return read
        first_entry = then.members_of(then.chain_for(chain).models[0])
        return partial(read, then.models_of(chain), first_entry)

    @requires(Role.OPERATOR)
    def settings_during(self, incident: RecordedIncident, today: ChainConfig) -> IncidentSettings:
        """The settings to check a replay with. `today` stands in where no revision is so old."""
        history, chain = SettingsHistory(self._engine.db), today.chain
        revision = history.in_force_at(incident.since)
        then = revision.settings if revision else today.settings
        source = f"revision {revision.number}" if revision else "today's settings"
        if chain not in then.chains and chain in outage.CHAINS:
            then = outage.settings_of(chain, then.breaker.failure_threshold)
            source = "the outage's own"
        saved = history.between(incident.since, incident.since + incident.duration)
        config = self.chain_config(then, chain, incident)
        return IncidentSettings(config, source, _defines(then, chain), bool(saved))

    @requires(Role.OPERATOR)
    def new_outage(self) -> Outage:
        """A demo outage in the viewer's name, ready to run on the engine's loop."""
        return Outage(self._engine, self._author)


def _defines(settings: Settings, chain: str) -> bool:
    """A pool can be called by name too."""
    return chain in settings.chains or chain in settings.pools


def _with_recorded_chain(settings: Settings, chain: str, incident: RecordedIncident) -> Settings:
    """For a chain of a program's own settings, or a removed one."""
    models = list(incident.recorded.models)
    providers = {ModelName.parse(name).provider for name in incident.recorded.models}
    missing = providers - set(settings.all_providers)
    changes: dict[tuple[str, ...], object] = {("chains", chain): {"models": models}}
    changes |= {("providers", name): {"base_url": "http://replayed.invalid"} for name in missing}
    return settings.edited(changes)
