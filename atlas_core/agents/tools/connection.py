"""One connection to an MCP server, through the official SDK."""

import asyncio
import base64
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import httpx2
from mcp import Client, ConnectionClosedError, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import SessionNotFoundError

from atlas_core.agents.tools.failures import ToolError, ToolServerError, UnknownOutcomeError
from atlas_core.agents.tools.results import ResultPart, attachments_of, text_of
from atlas_core.common import forks
from atlas_core.messages import Document, Image, TextPart

if TYPE_CHECKING:
    from atlas_core.agents.tools.servers import McpAddress

T = TypeVar("T")

#: Seconds for a server to start, and to list its tools.
START_TIMEOUT = 30.0
MOST_TOOLS = 1_000


class Connection:
    """The SDK's client must be entered and left by one task, so a task of its own holds it."""

    def __init__(self, server: str, address: "McpAddress", clean: Callable[[str], str]) -> None:
        self._server = server
        self._clean = clean
        self._client: Client | None = None
        self._failure = "the connection was closed"
        self._settled = asyncio.Event()
        self._release = asyncio.Event()
        self._retired = False
        self._requests = 0
        #: It has answered before, so a new connection is worth a try when this one fails.
        self.has_served = False
        self._holder = asyncio.create_task(self._hold(address), name=f"atlas-mcp-{server}")

    @property
    def closed(self) -> bool:
        return self._holder.done()

    @property
    def usable(self) -> bool:
        return not (self._retired or self.closed)

    async def opened(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise self._unavailable(self._failure)
        return self._client

    async def list_tools(self) -> list[types.Tool]:
        try:
            async with asyncio.timeout(START_TIMEOUT):
                tools = await self._request(_all_tools)
        except Exception as error:
            self.retire()
            raise self._unavailable(_cause(error)) from error
        self.has_served = True
        return tools

    async def call(self, tool: str, arguments: dict[str, Any]) -> object:
        try:
            result = await self._request(lambda client: client.call_tool(tool, arguments))
        except ConnectionClosedError as error:
            self.retire()
            raise UnknownOutcomeError(
                f"The connection to the MCP server {self._server} was lost during the call."
            ) from error
        except SessionNotFoundError as error:
            self.retire()
            raise ToolError(f"The MCP server {self._server} restarted. Call again.") from error
        except MCPError as error:
            raise ToolError(error.message) from error
        parts = [_as_part(block) for block in result.content]
        if result.is_error:
            raise ToolError(text_of(parts))
        return parts if attachments_of(parts) else text_of(parts) or result.structured_content

    def retire(self) -> None:
        """Close as soon as the calls in flight have their answers."""
        self._retired = True
        if not self._requests:
            self._release.set()

    async def aclose(self) -> None:
        if self.closed:
            return
        self._retired = True
        self._release.set()
        if not self._settled.is_set():
            self._holder.cancel()
        await asyncio.wait([self._holder])
        self._settled.set()

    async def _request(self, send: Callable[[Client], Awaitable[T]]) -> T:
        self._requests += 1
        try:
            return await send(await self.opened())
        finally:
            self._requests -= 1
            if self._retired:
                self.retire()

    async def _hold(self, address: "McpAddress") -> None:
        forks.starts_programs.set(True)
        try:
            async with asyncio.timeout(START_TIMEOUT) as starting, _open(address) as client:
                starting.reschedule(None)
                self._client = client
                self._settled.set()
                await self._release.wait()
        except Exception as error:
            self._failure = _cause(error)
        finally:
            self._client = None
            self._settled.set()

    def _unavailable(self, cause: str) -> ToolServerError:
        return ToolServerError(
            f"The MCP server {self._server} is not available: {self._clean(cause)[:300]}. "
            "Test it on the Agents page, or take its tools from the agent."
        )


@asynccontextmanager
async def _open(address: "McpAddress") -> AsyncIterator[Client]:
    if address.command:
        # The SDK adds only PATH, HOME and the like to this environment.
        program, *arguments = address.command
        process = StdioServerParameters(command=program, args=arguments, env=address.environment)
        # The real stream: a replaced one, as in a notebook, cannot be handed to a process.
        transport = stdio_client(process, sys.__stderr__ or sys.stderr)
        async with Client(transport, cache=None) as client:
            yield client
        return
    headers = {"Authorization": f"Bearer {address.token}"} if address.token else {}
    # Each call has its tool's timeout.
    async with httpx2.AsyncClient(
        headers=headers, timeout=httpx2.Timeout(None, connect=10)
    ) as http:
        transport = streamable_http_client(
            str(address.url), http_client=http, keep_open_on_network_error=True
        )
        async with Client(transport, cache=None) as client:
            yield client


async def _all_tools(client: Client) -> list[types.Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor and len(tools) <= MOST_TOOLS:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    if len(tools) > MOST_TOOLS:
        raise ValueError(f"it offers more than {MOST_TOOLS:,} tools")
    return tools


def _as_part(block: types.ContentBlock) -> ResultPart:
    match block:
        case types.TextContent():
            return TextPart(block.text)
        case types.ImageContent():
            return Image(base64.b64decode(block.data), block.mime_type)
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return TextPart(text)
        case types.EmbeddedResource(resource=types.BlobResourceContents() as file):
            data, media_type = base64.b64decode(file.blob), file.mime_type or ""
            if media_type.startswith("image/"):
                return Image(data, media_type)
            document = Document(data, media_type, name=str(file.uri).rpartition("/")[2] or None)
            if media_type == "application/pdf" or document.text is not None:
                return document
        case types.ResourceLink():
            return TextPart(f"[Resource {block.name}: {block.uri}]")
    return TextPart(f"[The result's {block.type} is left out: models cannot read its type.]")


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"it did not answer within {START_TIMEOUT:g} s"
    if isinstance(error, OSError):
        return f"its command cannot be run ({error.strerror})"
    if isinstance(error, ConnectionClosedError):
        return "it cannot be reached" if error.__cause__ else "it closed the connection"
    return str(error).rstrip(".") or type(error).__name__
