"""Starts the process's one engine on the server's own loop, with all that runs beside it."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from atlas_core.agents.tools import load_tools
from atlas_core.engine import Engine
from atlas_core.library.portal import Portal
from atlas_core.ui import host


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    async with AsyncExitStack() as stack:
        module = os.environ.get("ATLAS_TOOLS")
        engine = Engine(tools=load_tools(module) if module else ())
        stack.push_async_callback(engine.aclose)
        portal = Portal(asyncio.get_running_loop())
        stack.enter_context(host.hosting(host.Host(engine, portal)))
        yield
