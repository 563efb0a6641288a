"""The tools that agents can be given."""

from collections.abc import Mapping

from atlas_core.access import Role
from atlas_core.agents.tools import Tool
from atlas_core.services.base import EngineService, requires
from atlas_core.services.settings import SettingsService
from atlas_core.settings import Settings


class ToolService(EngineService):
    """For admins."""

    @requires(Role.ADMIN)
    def registered(self) -> Mapping[str, Tool]:
        """The built-in tools and this server's own, by name."""
        return self._engine.toolbox.registered

    @requires(Role.ADMIN)
    async def of_server(self, settings: Settings, server: str) -> list[Tool]:
        """Connect to an MCP server as `settings` have it, and list its tools.

        Raises if they could not be saved, so that a test reaches nothing that a run could not.
        """
        if settings != self._engine.settings:
            SettingsService(self._engine, self._viewer).check(settings)
        return await self._engine.toolbox.server_tools(server, settings.mcp[server])
