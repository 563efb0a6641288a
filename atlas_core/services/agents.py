"""Renaming an agent, with everything that names it."""

from atlas_core.access import Role
from atlas_core.services.base import EngineService, requires
from atlas_core.services.renames import save_with_renames
from atlas_core.services.settings import SettingsService
from atlas_core.settings.items import with_agent_renamed
from atlas_core.store.gateway_keys import GatewayKeys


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
        save_with_renames(self._engine, renamed, {old: new}, author=self._author, base=revision)
