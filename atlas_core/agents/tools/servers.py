"""The configured MCP servers: connected when first needed, and again when they die or change."""

import asyncio
import importlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from atlas_core.agents.tools.base import Tool, portable_name
from atlas_core.agents.tools.context import ToolContext
from atlas_core.agents.tools.failures import ToolServerError
from atlas_core.common import forks
from atlas_core.common.redaction import redact
from atlas_core.messages import ToolSpec
from atlas_core.settings import McpSettings
from atlas_core.settings.schemas import violations

if TYPE_CHECKING:
    from atlas_core.agents.tools.connection import Connection

_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)


@dataclass(frozen=True, slots=True, repr=False)
class McpAddress:
    """How to reach a server, with the values of its variables."""

    command: list[str] | None
    url: str | None
    environment: dict[str, str]
    token: str | None


@dataclass(eq=False, kw_only=True, repr=False)
class McpTool(Tool):
    servers: "McpServers"
    server: str
    description: str
    schema: dict[str, Any]

    @cached_property
    def spec(self) -> ToolSpec:
        # Some providers refuse an object without properties.
        parameters = {"type": "object", "properties": {}, **self.schema}
        return ToolSpec(portable_name(self.name), self.description, parameters)

    def needs_approval(self, allow: Iterable[str]) -> bool:
        return {self.name, f"{self.server}.*"}.isdisjoint(allow)

    def needs_code_right(self, allow: Iterable[str]) -> bool:
        # Nothing tells what a server's tool does, so it counts as code until an admin allows it.
        return self.needs_approval(allow)

    def _violations(self, arguments: dict[str, Any]) -> list[str]:
        return violations(self.schema, arguments)

    async def _execute(self, arguments: dict[str, Any], context: ToolContext) -> object:
        connection = await self.servers.connect(self.server)
        return await connection.call(self.name.removeprefix(f"{self.server}."), arguments)


class McpServers:
    def __init__(
        self,
        settings: Callable[[], Mapping[str, McpSettings]],
        atlas_secrets: Callable[[], Iterable[str]],
    ) -> None:
        self._settings = settings
        self._atlas_secrets = atlas_secrets
        self._connections: dict[str, tuple[McpSettings, Connection]] = {}
        self._retired: list[Connection] = []
        forks.in_child(self, McpServers._leave_to_parent)

    async def tools(self, server: str) -> list[Tool]:
        """The server's tools. Each run lists them again, which detects a server that has died."""
        connection = await self.connect(server)
        try:
            offered = await connection.list_tools()
        except ToolServerError:
            if not connection.has_served:
                raise
            offered = await (await self.connect(server)).list_tools()
        own = self._configured(server)
        return [
            McpTool(
                name=(name := f"{server}.{each.name}"),
                approval=f"Approving sends these arguments to the MCP server {server}.",
                polls=each.name in own.polls or name in own.polls,
                changes_state=each.name in own.changes_state or name in own.changes_state,
                parallel=bool(each.annotations and each.annotations.read_only_hint),
                timeout=own.timeout,
                servers=self,
                server=server,
                description=each.description or "",
                schema=each.input_schema,
            )
            for each in offered
        ]

    async def connect(self, server: str) -> "Connection":
        # The SDK takes about a second to import, which must not stall other calls.
        await asyncio.to_thread(importlib.import_module, "atlas_core.agents.tools.connection")
        from atlas_core.agents.tools.connection import Connection

        self.retire_changed()
        if server not in self._connections:
            own = self._configured(server)
            self._connections[server] = (
                own,
                Connection(server, self._address(server, own), self._clean),
            )
        _, connection = self._connections[server]
        await connection.opened()
        return connection

    def retire_changed(self) -> None:
        """Disconnect from servers that died, or were removed or changed in the settings."""
        for server, (before, connection) in list(self._connections.items()):
            now = self._settings().get(server)
            if (
                now is None
                or _connection_settings(now) != _connection_settings(before)
                or not connection.usable
            ):
                del self._connections[server]
                connection.retire()
                self._retired = [*(c for c in self._retired if not c.closed), connection]

    def secrets(self) -> Iterator[str]:
        """The servers' own keys, which they may echo."""
        for own in self._settings().values():
            for variable in (own.api_key_env, *filter(_SECRET_VARIABLE.search, own.env)):
                if variable and (value := os.environ.get(variable, "").strip()):
                    yield value

    async def aclose(self) -> None:
        connections = [*self._retired, *(c for _, c in self._connections.values())]
        self._connections, self._retired = {}, []
        await asyncio.gather(*(connection.aclose() for connection in connections))

    def _leave_to_parent(self) -> None:
        forks.never_finalize((self._connections, self._retired))
        self._connections, self._retired = {}, []

    def _configured(self, server: str) -> McpSettings:
        own = self._settings().get(server)
        if own is None:
            raise ToolServerError(f"The MCP server {server} is not in the settings.")
        return own

    def _address(self, server: str, own: McpSettings) -> McpAddress:
        environment = {variable: self._read(server, variable) for variable in own.env}
        token = self._read(server, own.api_key_env) if own.api_key_env else None
        return McpAddress(own.command, own.url, environment, token)

    def _read(self, server: str, variable: str) -> str:
        value = os.environ.get(variable, "").strip()
        if not value:
            raise ToolServerError(
                f"The MCP server {server} needs the variable {variable}. Set it and restart Atlas."
            )
        if value in self._atlas_secrets():
            raise ToolServerError(
                f"{variable} holds one of Atlas's own keys, which no MCP server is given. "
                f"Give {server} a key of its own."
            )
        return value

    def _clean(self, text: str) -> str:
        return redact(text, [*self._atlas_secrets(), *self.secrets()])


def _connection_settings(own: McpSettings) -> tuple[object, ...]:
    return own.command, own.url, own.env, own.api_key_env
