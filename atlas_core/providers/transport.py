"""httpx's transport interface on aiohttp's connections, whose pool stays cheap under load."""

import asyncio
import os
import ssl
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from yarl import URL

_REMEMBERED_ROUTES = 1024
_HEADER_BYTES = 64 * 1024
_READ_BYTES = 16 * 1024


class NetworkTransport(httpx.AsyncBaseTransport):
    """Sends each request once: no redirect, retry, cookie or netrc, and no queue.

    Proxies and certificate authorities come from the environment. Bodies arrive decompressed.
    """

    def __init__(self) -> None:
        self._sessions: dict[
            asyncio.AbstractEventLoop,
            tuple[aiohttp.ClientSession, AsyncGenerator[aiohttp.ClientSession]],
        ] = {}
        self._routes: dict[str, tuple[URL, URL | None, ssl.SSLContext | bool]] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        loop = asyncio.get_running_loop()
        if loop not in self._sessions:
            life = self._session(loop)
            self._sessions[loop] = (await anext(life), life)
        connect = request.extensions.get("timeout", {}).get("connect")
        try:
            url, proxy, context = self._route(str(request.url))
            reply = await self._sessions[loop][0].request(
                request.method,
                url,
                headers=[(k.decode(), v.decode()) for k, v in request.headers.raw],
                data=await request.aread() or None,
                allow_redirects=False,
                proxy=proxy,
                ssl=context,
                timeout=aiohttp.ClientTimeout(connect=connect),
            )
        except TimeoutError as error:
            raise httpx.ConnectTimeout(f"No connection within {connect} s.") from error
        except (
            aiohttp.ClientError,
            aiohttp.http.HttpProcessingError,
            OSError,
            ValueError,
        ) as error:
            raise httpx.ConnectError(str(error) or type(error).__name__) from error
        headers = [pair for pair in reply.raw_headers if pair[0].lower() != b"content-encoding"]
        return httpx.Response(reply.status, headers=headers, stream=_Body(reply))

    async def aclose(self) -> None:
        for loop, (_, life) in list(self._sessions.items()):
            if loop is asyncio.get_running_loop():
                await life.aclose()
            elif loop.is_running():
                asyncio.run_coroutine_threadsafe(life.aclose(), loop)

    async def _session(
        self, loop: asyncio.AbstractEventLoop
    ) -> AsyncGenerator[aiohttp.ClientSession]:
        """A generator, because a loop that ends closes those, and with it the connections."""
        session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            response_class=ProviderResponse,
            max_line_size=_HEADER_BYTES,
            max_field_size=_HEADER_BYTES,
        )
        # aiohttp has no public switch for sending a dropped GET only once.
        session._retry_connection = False
        try:
            yield session
        finally:
            del self._sessions[loop]
            await session.close()

    def _route(self, address: str) -> tuple[URL, URL | None, ssl.SSLContext | bool]:
        if route := self._routes.get(address):
            return route
        url = URL(address, encoded=True)
        if url.scheme not in ("http", "https"):
            raise ValueError(f"{url.scheme}:// is not a network address.")
        proxy = _proxy_for(url)
        route = (url, proxy, self._ssl_context if url.scheme == "https" else True)
        if len(self._routes) >= _REMEMBERED_ROUTES:
            self._routes.clear()
        self._routes[address] = route
        return route

    @cached_property
    def _ssl_context(self) -> ssl.SSLContext:
        file, folder = os.getenv("SSL_CERT_FILE") or None, os.getenv("SSL_CERT_DIR") or None
        if not (file or folder):
            return httpx.create_ssl_context()
        try:
            return ssl.create_default_context(cafile=file, capath=folder)
        except OSError as error:
            raise ValueError(f"SSL_CERT_FILE or SSL_CERT_DIR cannot be read: {error}") from error


def read_in_small_pieces(transport: object) -> None:
    """asyncio takes 256 KiB for each read and gives most back, so the heap fragments and grows."""
    with suppress(AttributeError):  # uvloop reads into one buffer, and has no such setting.
        reader: Any = getattr(transport, "_ssl_protocol", transport)
        reader.max_size = _READ_BYTES


class ProviderResponse(aiohttp.ClientResponse):
    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        protocol = connection.protocol
        read_in_small_pieces(connection.transport)
        await super().start(connection)
        # llama.cpp hangs up just after a stream, unannounced, which would fail the next request.
        doomed = self.headers.get("server") == "llama.cpp" and "content-length" not in self.headers
        if doomed and protocol is not None:
            if self.connection:
                protocol.force_close()
            else:  # The whole reply came in one read, so its connection is back in the pool.
                protocol.close()
        return self


def _proxy_for(url: URL) -> URL | None:
    proxies = getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or proxy_bypass(f"{url.host}:{url.port}"):
        return None
    proxy = URL(address if "://" in address else f"http://{address}")
    if proxy.scheme not in ("http", "https"):
        raise ValueError(f"The environment names a {proxy.scheme} proxy; only HTTP ones work.")
    return proxy


class _Body(httpx.AsyncByteStream):
    def __init__(self, reply: aiohttp.ClientResponse) -> None:
        self._reply = reply

    async def __aiter__(self) -> AsyncIterator[bytes]:
        read = self._reply.content.readany
        try:
            while chunk := await read():
                yield chunk
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            if isinstance(error.__cause__, aiohttp.http_exceptions.ContentEncodingError):
                raise httpx.DecodingError("The reply cannot be decompressed.") from error
            raise httpx.ReadError("The connection closed before the reply ended.") from error

    async def aclose(self) -> None:
        # A body that was read to its end has given its connection back to the pool already.
        self._reply.close()
