import asyncio

import pytest
import uvloop

from atlas_core.errors import ProviderError
from atlas_core.providers.transport import NetworkTransport
from tests.providers.wires import HELLO, Heard, client_for


def pytest_asyncio_loop_factories(item):
    """What touches the loop's own transports also runs on the loop of `atlas serve`."""
    on_both = item.path.name in ("test_transport.py", "test_buffered_reads.py")
    return {"asyncio": asyncio.new_event_loop} | (
        {"uvloop": uvloop.new_event_loop} if on_both else {}
    )


@pytest.fixture
async def transport():
    async with NetworkTransport() as network:
        yield network


@pytest.fixture
def connect(serve_provider, transport):
    """Starts a scripted server on loopback, and returns it with a client of it."""

    def connect(*steps, protocol="openai_chat", **options):
        server = serve_provider(*steps, protocol=protocol)
        return server, client_for(transport, server.base_url, protocol=protocol, **options)

    return connect


@pytest.fixture
def read(connect):
    """What a client makes of one reply: a completion, or the error."""

    async def read(reply, protocol="openai_chat", *, streamed=None, request=HELLO, **options):
        _, client = connect(reply, protocol=protocol, **options)
        if streamed is None:
            streamed = "event-stream" in reply.headers["content-type"]
        try:
            if not streamed:
                return await client.complete("model", request, connect_timeout=30)
            heard = Heard()
            completion = await client.stream("model", request, heard, connect_timeout=30)
        except ProviderError as error:
            return error
        assert "".join(heard.pieces) == completion.message.text
        return completion

    return read
