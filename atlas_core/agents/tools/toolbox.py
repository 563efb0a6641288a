"""Every tool that an engine knows, by name."""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from atlas_core.agents.tools import workspace
from atlas_core.agents.tools.base import Tool
from atlas_core.agents.tools.context import Rights, ToolContext
from atlas_core.agents.tools.function import tool
from atlas_core.agents.tools.servers import McpServers
from atlas_core.errors import SettingsError, ToolNotFoundError
from atlas_core.settings import McpSettings, Settings

if TYPE_CHECKING:
    from atlas_core.store.database import Database

ToolLike = Callable[..., Any] | Tool


class Toolbox:
    """The built-in tools, those given (which overrule them) and the MCP servers' ones."""

    def __init__(
        self,
        tools: Iterable[ToolLike] = (),
        *,
        db: "Database",
        home: Path,
        settings: Callable[[], Settings],
        secrets: Callable[[], Iterable[str]],
        own_secrets: Callable[[], Iterable[str]],
        identity: Callable[[str], str] | None = None,
    ) -> None:
        """`secrets` are masked in results; `own_secrets`, a part of them, reach no MCP server.

        `identity` gives a provider's part of a breaker's key; without it, all breakers count.
        """
        self._identity = identity
        self._own = _by_name(tools)
        self._db = db
        self._home = home
        self._settings = settings
        self._engine_secrets = secrets
        self._own_secrets = own_secrets
        self._servers = McpServers(lambda: settings().mcp, own_secrets)

    @functools.cached_property
    def registered(self) -> dict[str, Tool]:
        """The tools that need no server."""
        # Not before first use, since a program that only calls models needs none of them.
        from atlas_core.agents.tools.builtin import STANDALONE
        from atlas_core.agents.tools.builtin.oncall import OnCall

        on_call = OnCall(self._db, self._settings, self._identity).tools()
        return {**_by_name([*STANDALONE, *on_call]), **self._own}

    def context(
        self,
        *,
        user: str | None = None,
        key: str | None = None,
        conversation: str | None = None,
        rights: Rights | None = None,
        deps: object = None,
    ) -> ToolContext:
        rights = rights or Rights()
        # No person's name has a line break, so a key cannot reach their files by naming them.
        owner = (user or "") if key is None else f"{key}\n{user or ''}"
        folder = workspace.location(self._home, owner if rights.own_workspace else None)
        return ToolContext(user, conversation, folder, rights, self._secrets, deps)

    async def resolve(self, items: Iterable[str | ToolLike]) -> dict[str, Tool]:
        """The tools, by the name that the model sees. A function overrules its own name."""
        items = list(items)
        self._servers.retire_changed()
        given = _by_name(item for item in items if not isinstance(item, str))
        listed: dict[str, list[Tool]] = {}
        found: list[Tool] = []
        for name in dict.fromkeys(item for item in items if isinstance(item, str)):
            found += [given[name]] if name in given else await self._find(name, listed)
        resolved: dict[str, Tool] = {}
        for each in (*found, *given.values()):
            other = resolved.get(each.spec.name, each)
            if other.name != each.name:
                raise SettingsError(
                    f"Tools {other.name} and {each.name} have one name for the model. Rename one."
                )
            resolved[each.spec.name] = each
        return resolved

    async def server_tools(self, server: str, own: McpSettings) -> list[Tool]:
        """What an MCP server with these settings, saved or not, offers. Raises ToolServerError."""
        if own == self._settings().mcp.get(server):
            return await self._servers.tools(server)
        async with aclosing(McpServers(lambda: {server: own}, self._own_secrets)) as unsaved:
            return await unsaved.tools(server)

    async def aclose(self) -> None:
        await self._servers.aclose()

    async def _find(self, name: str, listed: dict[str, list[Tool]]) -> list[Tool]:
        if name in self.registered:
            return [self.registered[name]]
        servers = self._settings().mcp
        # A server's name may hold dots too.
        server = max((s for s in servers if name.startswith(f"{s}.")), key=len, default=None)
        if server is None:
            raise ToolNotFoundError(name, [*self.registered, *(f"{s}.*" for s in servers)])
        if server not in listed:
            listed[server] = await self._servers.tools(server)
        if name == f"{server}.*":
            return listed[server]
        matches = [each for each in listed[server] if each.name == name]
        if not matches:
            raise ToolNotFoundError(name, [each.name for each in listed[server]])
        return matches

    def _secrets(self) -> Iterator[str]:
        yield from self._engine_secrets()
        yield from self._servers.secrets()


def _by_name(items: Iterable[ToolLike]) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    for item in items:
        made = item if isinstance(item, Tool) else tool(item)
        other = tools.setdefault(made.name, made)
        if getattr(other, "function", other) != getattr(made, "function", made):
            raise SettingsError(
                f"Two tools are named {made.name}. Rename one, as with @tool(name=…)."
            )
    return tools
