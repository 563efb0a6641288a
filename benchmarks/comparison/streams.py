"""How late the gateway makes a stream's chunks, while it also serves a coding agent."""

import asyncio
import re
import time
from statistics import quantiles

import aiohttp

from benchmarks.comparison.bench import Bench
from benchmarks.comparison.bodies import agent_turn, one_line
from benchmarks.comparison.contenders.atlas import settings_for
from benchmarks.comparison.gateway import ask, session
from benchmarks.comparison.provider import STAMPED_SECONDS
from benchmarks.comparison.report import Section, table
from benchmarks.comparison.servers import Server, atlas_server

_STREAMS = (50, 100, 200, 300, 400, 500)
_TURNS_PER_SECOND = 5
_GOAL_SECONDS = 0.02
# The streams begin over this long, and only the time in which all of them run is measured.
_RAMP_SECONDS = 2.0
_STAMP = re.compile(rb"<([0-9.]+)>")


def streams(bench: Bench) -> Section:
    setup, rows = bench.setup("stamped"), []
    with atlas_server(bench, bench.folder(), settings_for(setup)) as atlas:
        direct = atlas._replace(url=setup.primary.removesuffix("/v1"))
        asyncio.run(delays(atlas, 1))
        for count in _STREAMS:
            before, began = atlas.process.cpu(), time.monotonic()
            through = asyncio.run(delays(atlas, count))
            cpu = (atlas.process.cpu() - before) / (time.monotonic() - began)
            bare = asyncio.run(delays(direct, count))
            added = _p99(through) - _p99(bare)
            rows.append(
                [
                    f"{count}",
                    f"{len(through) / (STAMPED_SECONDS - _RAMP_SECONDS):,.0f}",
                    *(f"{each * 1e3:,.1f} ms" for each in (_p99(bare), _p99(through), added)),
                    f"{cpu:.0%} of a core",
                ]
            )
            if added > 10 * _GOAL_SECONDS:
                break
    head = ["Streams", "Chunks a second", "p99, direct", "Through Atlas", "Added", "Atlas's CPU"]
    return Section("The delay of a chunk", table(head, rows))


async def delays(server: Server, count: int) -> list[float]:
    """Seconds from the provider's writing of each chunk to its arrival."""
    began, found = time.monotonic(), list[float]()
    body, turn = one_line(stream=True), agent_turn()

    async def read(http: aiohttp.ClientSession, after: float) -> None:
        await asyncio.sleep(after)
        async with http.post(f"{server.url}/v1/chat/completions", data=body) as response:
            async for data in response.content.iter_any():
                now = time.monotonic()
                for sent in map(float, _STAMP.findall(data)):
                    if _RAMP_SECONDS <= sent - began < STAMPED_SECONDS:
                        found.append(now - sent)
        assert data.endswith(b"[DONE]\n\n"), data

    async def send_turn(http: aiohttp.ClientSession, after: float) -> None:
        await asyncio.sleep(after)
        await ask(http, server, turn)

    async with session(server) as http:
        turns = range(int(STAMPED_SECONDS * _TURNS_PER_SECOND))
        await asyncio.gather(
            *(read(http, _RAMP_SECONDS * number / count) for number in range(count)),
            *(send_turn(http, number / _TURNS_PER_SECOND) for number in turns),
        )
    return found


def _p99(values: list[float]) -> float:
    return quantiles(values, n=100)[-1]
