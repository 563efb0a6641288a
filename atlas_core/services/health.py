"""How providers and models are doing."""

from atlas_core.access import Role
from atlas_core.common.durations import DAY
from atlas_core.common.model_name import ModelName
from atlas_core.monitoring.health import Health, Shown, load_health
from atlas_core.monitoring.outcomes import whole_minute
from atlas_core.monitoring.tiles import USABLE, State, Tiles
from atlas_core.records.log_filter import LogFilter
from atlas_core.services.base import EngineService, requires
from atlas_core.services.providers import endpoints_of
from atlas_core.store.log.totals import totals


class HealthService(EngineService):
    """For operators. It reads every process's traffic."""

    @requires(Role.OPERATOR)
    def report(self, span: float, traffic: Shown = "live") -> Health:
        """The last `span` seconds, and each model's state now."""
        engine = self._engine
        settings, endpoints, now = engine.settings, endpoints_of(engine), engine.clock.now()
        return load_health(engine.db, settings, endpoints, now=now, span=span, traffic=traffic)

    @requires(Role.OPERATOR)
    def states(self) -> dict[str, State]:
        """Each model's state now, the sandbox's too. It reads far less than `report`."""
        engine = self._engine
        settings, endpoints, now = engine.settings, endpoints_of(engine), engine.clock.now()
        return {
            model.name: model.state
            for traffic in ("live", "sandbox")
            for provider in Tiles(engine.db, settings, endpoints, traffic, now).providers()
            for model in provider.models
        }

    @requires(Role.OPERATOR)
    def stranded_by(self, name: str) -> dict[str, dict[str, State]]:
        """The chains and agents that a drain of `name` would leave with no model that can answer.

        Each, such as "chain default", comes with the states of its other models.
        """
        settings, states = self._engine.settings, self.states()
        targets = {f"chain {chain}": chain for chain in settings.chains}
        for agent, table in settings.agents.items():
            if table.chain not in settings.chains:
                targets[f"agent {agent}"] = table.chain
        stranded = {}
        for label, target in targets.items():
            models = settings.models_of(target)
            others = {
                model: states.get(model, "unknown")
                for model in models
                if name not in (model, ModelName.parse(model).provider)
            }
            if len(others) < len(set(models)) and not USABLE & set(others.values()):
                stranded[label] = others
        return stranded

    @requires(Role.OPERATOR)
    def usual_traffic(self) -> Shown:
        """The sandbox's for a newcomer: no real provider is set up, and no process has used one."""
        settings = self._engine.settings
        if not all(map(settings.is_scripted, settings.providers)):
            return "live"
        lately = LogFilter(since=whole_minute(self._engine.clock.now() - DAY), types=("call",))
        return "live" if totals(self._engine.db, lately) else "sandbox"
