"""Starts the process's one engine on the server's own loop, with all that runs beside it."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from starlette.middleware import Middleware
from starlette.routing import Mount, Route

from atlas_core.access.policy import Access
from atlas_core.access.sign_in import Oidc, sign_in_from
from atlas_core.agents.tools import Extensions, load_extensions
from atlas_core.common.periodic import PeriodicTask
from atlas_core.engine import Engine
from atlas_core.gateway.app import Gateway
from atlas_core.library.portal import Portal
from atlas_core.server.health import health_routes
from atlas_core.server.monitor import monitoring
from atlas_core.services.chat import ChatRuns
from atlas_core.services.settings import followed_file
from atlas_core.services.settings_file import SettingsFileFollower
from atlas_core.ui import host

_OPEN_FILES = 10_240
_ROLES_SECONDS = 0.4


@asynccontextmanager
async def lifespan(
    _app: object, *, dashboard: bool = True, metrics_folder: str | None = None
) -> AsyncIterator[None]:
    """Runs the engine, the gateway and the monitor. Raises AtlasError for a wrong set-up."""
    sign_in = sign_in_from(os.environ)
    _allow_many_sockets()
    async with AsyncExitStack() as stack:
        module = os.environ.get("ATLAS_TOOLS")
        own = load_extensions(module) if module else Extensions()
        engine = Engine(tools=own.tools, middleware=own.middleware, listeners=own.listeners)
        stack.push_async_callback(engine.aclose)
        if file := followed_file():
            stack.callback(SettingsFileFollower(engine, file).close)
        access = Access(engine.db, sign_in)
        stack.callback(PeriodicTask("roles", [access.refresh], _ROLES_SECONDS).stop)
        if dashboard and sign_in and isinstance(sign_in.method, Oidc):
            from atlas_core.server import oidc

            oidc.configure(sign_in.url, sign_in.method, engine.db.cipher.signing_key)
        portal = Portal(asyncio.get_running_loop())
        gateway = Gateway(engine, access.user_for)
        stack.callback(gateway.close)
        monitor = await stack.enter_async_context(monitoring(engine, portal, metrics_folder))
        key_check = Middleware(gateway.guarded, permits=access.reads_metrics)
        routes = (
            Mount("/v1", gateway),
            Route("/v1", gateway),
            Route("/metrics", monitor.metrics, middleware=[key_check]),
            *health_routes(engine),
        )
        chat = ChatRuns(engine)
        stack.push_async_callback(chat.aclose)
        stack.enter_context(host.hosting(host.Host(engine, portal, chat, access, routes)))
        yield


def _allow_many_sockets() -> None:
    """Raise the limit on open files. It is often 1,024, and each gateway call needs two."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        if 0 < soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
