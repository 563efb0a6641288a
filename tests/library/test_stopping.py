"""A caller who goes away stops its calls, and no provider is blamed for that."""

import asyncio

from atlas_core import AsyncAtlas, Atlas
from atlas_core.providers.scripted import Say
from tests.support.provider import chain_settings


def test_a_stream_that_is_dropped_stops_its_call(serve_provider):
    a = serve_provider(Say("Half", then="hang"))
    with Atlas(chain_settings(a)) as atlas:
        for _ in atlas.stream("default", "Hi"):
            break
        a.wait_for(disconnects=1)
        for _ in atlas.agent("assistant").stream("Hi"):
            a.wait_for(requests=2)
            break
        a.wait_for(disconnects=2)


async def test_an_async_stream_that_is_dropped_stops_its_call(serve_provider):
    a = serve_provider(Say("Half", then="hang"))
    async with AsyncAtlas(chain_settings(a)) as atlas:
        async for _ in atlas.stream("default", "Hi"):
            break
        await asyncio.to_thread(a.wait_for, disconnects=1)
