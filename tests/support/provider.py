"""Scripted providers on loopback HTTP, each served from a thread of its own."""

import asyncio
import socket
import threading
import time

import pytest
from aiohttp import web

from atlas_core.providers.faults.fault import Fault
from atlas_core.providers.http import HttpRequest
from atlas_core.providers.scripted import Call, ScriptedProvider
from atlas_core.settings import Settings

PROTOCOLS = ("openai_chat", "openai_responses", "anthropic", "gemini")


class ProviderServer(ScriptedProvider):
    """A `ScriptedProvider` that any thread, loop or process can reach at `base_url`."""

    def __init__(self, *steps, protocol="openai_chat", models=("model",), tls=None):
        super().__init__(*steps, models=models)
        self.protocol = protocol
        #: What the script's own functions raised; the fixture fails the test with the first.
        self.faults = []
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.port = self._socket.getsockname()[1]
        version = "v1beta" if protocol == "gemini" else "v1"
        self.base_url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/{version}"
        self._tls = tls
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def count(self):
        return len(self.requests)

    @property
    def disconnects(self):
        """Requests whose client went away before the response's end."""
        return sum(request.abandoned for request in self.requests)

    def table(self, **model):
        """This server as a provider in the settings; `model` holds prices or a context window."""
        table = {"protocol": self.protocol, "base_url": self.base_url}
        return table | {"models": dict.fromkeys(self.models, model)} if model else table

    def wait_for(self, *, requests=0, disconnects=0, timeout=30):
        """Blocks; in an async test, `await asyncio.to_thread(server.wait_for, …)`."""
        deadline = time.monotonic() + timeout
        while self.count < requests or self.disconnects < disconnects:
            assert time.monotonic() < deadline, (
                f"Saw {self.count} requests and {self.disconnects} disconnects, "
                f"and waited for {requests} and {disconnects}."
            )
            time.sleep(0.005)

    def stop(self):
        """Drops every connection; new ones are refused."""
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join()

    def _run(self):
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self):
        handler = web.Server(self._handle, handler_cancellation=True, access_log=None)
        listening = self._loop.create_server(
            handler, sock=self._socket, backlog=2048, ssl=self._tls
        )
        async with await listening as tcp:
            await self._stopping.wait()
            tcp.close()
            for connection in handler.connections:
                if connection.transport:
                    connection.transport.abort()
            await handler.shutdown(1)

    async def _handle(self, incoming):
        request = HttpRequest(
            incoming.method,
            f"http://127.0.0.1:{self.port}{incoming.raw_path}",
            headers={name.lower(): value for name, value in incoming.headers.items()},
            content=await incoming.content.read(),
        )
        outgoing = web.StreamResponse()
        try:
            await self._relay(await self.send(request), incoming, outgoing)
        except (Fault, ConnectionError):
            if incoming.transport:
                incoming.transport.close()
        except Exception as fault:
            self.faults.append(fault)
            raise
        return outgoing

    async def _relay(self, response, incoming, outgoing):
        try:
            outgoing.set_status(response.status)
            outgoing.headers.update(response.headers)
            await outgoing.prepare(incoming)
            while chunk := await response.read():
                await outgoing.write(chunk)
        finally:
            response.close()


def able_model(request):
    """A step that passes every check of `atlas doctor`."""
    if request.tools:
        return (
            f"It is {request.tool_results[0]}." if request.tool_results else Call(request.tools[0])
        )
    return '{"city": "Paris"}' if "France" in request.prompt else "Blue."


def chain_settings(*servers, model=None, **tables):
    """Settings whose chain "default" is "a/model", "b/model", …, one for each server.

    `model` is every model's table (prices, context window). `tables` are further tables of the
    settings; those of providers and chains are added to the ones made here.
    """
    named = dict(zip("abcdefgh", servers, strict=False))
    providers = {name: server.table(**model or {}) for name, server in named.items()}
    chain = {"models": [f"{name}/{server.models[0]}" for name, server in named.items()]}
    tables["providers"] = providers | tables.get("providers", {})
    chains = tables.get("chains", {})
    tables["chains"] = chains | {"default": chain | chains.get("default", {})}
    return Settings.from_dict(tables)


@pytest.fixture
def serve_provider():
    """`serve_provider(*steps, protocol=…, models=…, tls=…)` starts a `ProviderServer`."""
    servers = []

    def serve(*steps, **options):
        servers.append(ProviderServer(*steps, **options))
        return servers[-1]

    yield serve
    for server in servers:
        server.stop()
    for server in servers:
        if server.faults:
            raise server.faults[0]
