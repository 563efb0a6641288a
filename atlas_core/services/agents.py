"""Renaming an agent, with everything that names it."""

from atlas_core.access import Role
from atlas_core.budgets.caps import Cap
from atlas_core.budgets.usage import allowance
from atlas_core.services.base import EngineService, requires
from atlas_core.services.settings import SettingsService
from atlas_core.settings import Settings
from atlas_core.settings.items import with_agent_renamed
from atlas_core.store.agents import rename_agent
from atlas_core.store.gateway_keys import GatewayKeys
from atlas_core.store.meters import MeterStore
from atlas_core.store.settings import SettingsHistory


class AgentService(EngineService):
    """For admins."""

    @requires(Role.ADMIN)
    def keys_of(self, agent: str) -> list[str]:
        """The names of the gateway keys that may run the agent."""
        return [key.name for key in GatewayKeys(self._engine.db).active() if agent in key.agents]

    @requires(Role.ADMIN)
    def rename(self, old: str, new: str) -> None:
        """Its conversations, gateway keys and budgets follow, with what it has spent.

        Raises AgentNotFoundError, SettingsError for a name that cannot be used, and
        SettingsConflictError if another save arrives at the same moment.
        """
        self._engine.refresh()
        service = SettingsService(self._engine, self._viewer)
        revision, settings = service.in_force()
        renamed = with_agent_renamed(settings, old, new)
        service.check(renamed)
        # Before the save, so that the new name never has a fresh allowance.
        self._carry_spend(settings, old, new)
        SettingsHistory(self._engine.db).save(
            renamed,
            author=self._author,
            base=revision,
            note=f"Rename agent {old} to {new}",
            also=lambda connection: rename_agent(connection, old, new),
        )
        self._engine.refresh()

    def _carry_spend(self, settings: Settings, old: str, new: str) -> None:
        """Raise the new name's meters to the old one's. A second time it changes nothing."""
        db, now = self._engine.db, self._engine.clock.now
        used = [
            allowance(db, Cap(name, budget, old), now(), sandbox=sandbox).meter
            for name, budget in settings.budgets.items()
            if budget.per == "agent"
            for sandbox in (False, True)
        ]
        with MeterStore(db).locked(now) as meters:
            for source in (each for each in used if each.nanos or each.tokens):
                key = source.key._replace(holder=new)
                meter = meters.get(key) or meters.start(key)
                meter.add(max(0, source.nanos - meter.nanos), max(0, source.tokens - meter.tokens))
