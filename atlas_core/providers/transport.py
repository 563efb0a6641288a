"""Sends requests over the network, on aiohttp's connections."""

import asyncio
import os
import ssl
from collections.abc import AsyncGenerator, Awaitable
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import aiohttp
import httpx
from yarl import URL

from atlas_core.providers.connector import (
    NETWORK_ERRORS,
    StaleConnectionError,
    TrackingConnector,
    is_decoding_error,
)
from atlas_core.providers.faults.fault import Fault
from atlas_core.providers.http import ConnectionLostError, HttpRequest, HttpResponse
from atlas_core.providers.proxies import proxy_for

_REMEMBERED_ROUTES = 1024
_HEADER_BYTES = 64 * 1024


class _Sessions(NamedTuple):
    pooled: aiohttp.ClientSession
    #: Opens a new connection for each request.
    unpooled: aiohttp.ClientSession


class NetworkTransport:
    """Sends requests with no redirect, cookie, netrc or queue. Bodies arrive decompressed.

    Proxies and certificate authorities come from the environment. A request is repeated only if
    its pooled connection was stale, and then once, on a new connection.
    """

    def __init__(self) -> None:
        self._sessions: dict[
            asyncio.AbstractEventLoop, tuple[_Sessions, AsyncGenerator[_Sessions]]
        ] = {}
        self._routes: dict[str, tuple[URL, URL | None, ssl.SSLContext | bool]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def send(self, request: HttpRequest) -> HttpResponse:
        loop = asyncio.get_running_loop()
        if loop not in self._sessions:
            lifetime = self._open_sessions(loop)
            self._sessions[loop] = (await anext(lifetime), lifetime)
        sessions = self._sessions[loop][0]
        try:
            try:
                return _NetworkResponse(await self._request(sessions.pooled, request))
            except StaleConnectionError:
                # The pool's other connections have been idle as long, and may all be stale.
                return _NetworkResponse(await self._request(sessions.unpooled, request))
        except TimeoutError as error:
            message = f"No connection within {request.connect_timeout} s."
            raise Fault("connection", message) from error
        except (*NETWORK_ERRORS, ValueError) as error:
            raise Fault("connection", str(error) or type(error).__name__) from error

    async def aclose(self) -> None:
        for loop, (_, lifetime) in list(self._sessions.items()):
            if loop is asyncio.get_running_loop():
                await lifetime.aclose()
            elif loop.is_running():
                asyncio.run_coroutine_threadsafe(lifetime.aclose(), loop)

    def _request(
        self, session: aiohttp.ClientSession, request: HttpRequest
    ) -> Awaitable[aiohttp.ClientResponse]:
        url, proxy, context = self._route(request.url)
        return session.request(
            request.method,
            url,
            headers=request.headers,
            data=request.content or None,
            allow_redirects=False,
            proxy=proxy,
            ssl=context,
            timeout=_timeout(request.connect_timeout),
        )

    async def _open_sessions(self, loop: asyncio.AbstractEventLoop) -> AsyncGenerator[_Sessions]:
        """A generator, because a loop that ends closes those, and with it the connections."""
        async with _session(reuse=True) as pooled, _session(reuse=False) as unpooled:
            try:
                yield _Sessions(pooled, unpooled)
            finally:
                del self._sessions[loop]

    def _route(self, address: str) -> tuple[URL, URL | None, ssl.SSLContext | bool]:
        if route := self._routes.get(address):
            return route
        url = URL(address, encoded=True)
        if url.scheme not in ("http", "https"):
            raise ValueError(f"{url.scheme}:// is not a network address.")
        proxy = proxy_for(url)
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


@lru_cache
def _timeout(connect: float | None) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(connect=connect)


def _session(*, reuse: bool) -> aiohttp.ClientSession:
    connector = TrackingConnector(reuse=reuse)
    return aiohttp.ClientSession(
        connector=connector,
        middlewares=(connector.middleware,),
        cookie_jar=aiohttp.DummyCookieJar(),
        max_line_size=_HEADER_BYTES,
        max_field_size=_HEADER_BYTES,
    )


class _NetworkResponse(HttpResponse):
    def __init__(self, reply: aiohttp.ClientResponse) -> None:
        super().__init__(reply.status, reply.headers)
        self._reply = reply

    async def read(self) -> bytes:
        try:
            return await self._reply.content.readany()
        except NETWORK_ERRORS as error:
            if is_decoding_error(error):
                raise Fault("malformed_response", "The reply cannot be decompressed.") from None
            raise ConnectionLostError from None

    def close(self) -> None:
        # A body that was read to its end has given its connection back to the pool already.
        self._reply.close()
