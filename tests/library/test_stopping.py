"""A caller who goes away stops its calls, and no provider is blamed for that."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from atlas_core import AsyncAtlas, Atlas, errors
from atlas_core.providers.scripted import Fail, Hang, Say
from tests.support.app import run_atlas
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


def logged():
    rows = map(json.loads, run_atlas("log", "export", "--format", "jsonl").stdout.splitlines())
    return sorted((row["type"], row["kind"], row["model"]) for row in rows)


CANCELLED = [("attempt", "cancelled", "a/model")] * 6 + [("call", "cancelled", "a/model")] * 6


def test_closing_blames_no_provider_for_the_calls_in_flight(serve_provider):
    a, b = serve_provider(Hang()), serve_provider("Backup.")
    with ThreadPoolExecutor(6) as pool:
        with Atlas(chain_settings(a, b)) as atlas:
            calls = [pool.submit(atlas.text, "default", "Hi") for _ in range(6)]
            a.wait_for(requests=6)
        assert all("was closed" in str(call.exception(timeout=30)) for call in calls)
    assert (logged(), b.count) == (CANCELLED, 0)


async def test_closing_an_async_atlas_ends_its_calls_but_not_their_tasks(serve_provider):
    a, b = serve_provider(Hang()), serve_provider("Backup.")
    async with AsyncAtlas(chain_settings(a, b)) as atlas:
        calls = [asyncio.create_task(atlas.text("default", "Hi")) for _ in range(6)]
        await asyncio.to_thread(a.wait_for, requests=6)
    for call in calls:
        with pytest.raises(errors.AtlasError, match="was closed"):
            await call
        assert not call.cancelling()
    assert (logged(), b.count) == (CANCELLED, 0)


async def test_closing_ends_a_call_that_waits_to_try_again(serve_provider):
    a, waiting = serve_provider(Fail("server")), asyncio.Event()
    async with AsyncAtlas(chain_settings(a, retry={"base_delay": 60})) as atlas:
        atlas.listen(lambda event: event.type == "wait" and waiting.set())
        call = asyncio.create_task(atlas.text("default", "Hi"))
        await waiting.wait()
    with pytest.raises(errors.AtlasError, match="was closed"):
        await call
    assert a.count == 1
