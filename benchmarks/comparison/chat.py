"""A long conversation's turn and page, and many sessions that chat at once."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from statistics import median

import aiohttp

from atlas_core import Atlas
from atlas_core.engine import Engine
from atlas_core.store.location import Location
from benchmarks.comparison.bench import Bench
from benchmarks.comparison.contenders import KEY, PIECES, PROMPT
from benchmarks.comparison.contenders.atlas import settings_for
from benchmarks.comparison.report import Section, in_turn, paired, table
from benchmarks.comparison.servers import Server, atlas_server
from benchmarks.comparison.tab import Tab

#: Whose conversations the dashboard shows where there is no sign-in.
_USER = "local"
_LENGTHS = {"short": 100, "long": 1000}
_TURNS, _RERUNS = 3, 10
_SESSIONS = 25


def conversation(bench: Bench) -> Section:
    turn, page = (defaultdict[str, list[float]](list) for _ in range(2))
    with _dashboard(bench, _LENGTHS) as (atlas, server):

        async def draw_pages() -> None:
            async with aiohttp.ClientSession() as http:
                tabs = {name: await Tab.open(http, server.url, name) for name in _LENGTHS}
                for round_ in range(bench.rounds):
                    for name in in_turn(tabs, round_):
                        before = server.process.cpu()
                        for _ in range(_RERUNS):
                            await tabs[name].rerun()
                        page[name].append((server.process.cpu() - before) / _RERUNS)

        asyncio.run(draw_pages())
        for round_ in range(bench.rounds):
            for name in in_turn(_LENGTHS, round_):
                before = time.process_time()
                _talk(atlas, name, _TURNS)
                turn[name].append((time.process_time() - before) / _TURNS)
    rows = (
        [
            what,
            *(f"{median(cpu[name]) * 1000:.1f} ms" for name in _LENGTHS),
            f"{median(paired(cpu['long'], cpu['short'])):.2f} ×",
        ]
        for what, cpu in (("An agent's turn", turn), ("Drawing the chat page", page))
    )
    head = ["CPU", *(f"At {length:,} messages" for length in _LENGTHS.values()), "Ratio"]
    return Section("A long conversation", table(head, rows))


def sessions(bench: Bench) -> Section:
    names = [f"session-{number}" for number in range(_SESSIONS)]

    async def chat_at_once(server: Server) -> list[list[str]]:
        async with aiohttp.ClientSession() as http:
            onlooker = await Tab.open(http, server.url, "onlooker")
            tabs = [await Tab.open(http, server.url, name) for name in names]
            return [await _crowded(server, onlooker, tabs[:count]) for count in (1, _SESSIONS)]

    with _dashboard(bench, dict.fromkeys(["onlooker", *names], 20)) as (_, server):
        rows = asyncio.run(chat_at_once(server))
    head = [
        "Sessions chatting",
        f"An answer of {len(PIECES)} chunks takes",
        "Its text is redrawn",
        "Another session's click takes (worst)",
        "The server's CPU",
    ]
    return Section("Sessions at once", table(head, rows))


async def _crowded(server: Server, onlooker: Tab, tabs: list[Tab]) -> list[str]:
    before, began = server.process.cpu(), time.perf_counter()
    answers = asyncio.gather(*(tab.rerun(PROMPT) for tab in tabs))
    clicks = []
    while not answers.done():
        clicks.append(await onlooker.rerun())
        await asyncio.wait([answers], timeout=1)
    load = (server.process.cpu() - before) / (time.perf_counter() - began)
    seconds = median(answers.result())
    return [
        str(len(tabs)),
        f"{seconds:.1f} s",
        f"{median(tab.redraws for tab in tabs) / seconds:.1f} times a second",
        f"{median(clicks):.2f} s ({max(clicks):.2f})",
        f"{load:.0%} of a core",
    ]


@contextmanager
def _dashboard(bench: Bench, lengths: Mapping[str, int]) -> Iterator[tuple[Atlas, Server]]:
    """A library and a server on one home, which has conversations of so many messages."""
    home = bench.folder()
    engine = Engine(
        settings_for(bench.setup("wordy", own_prices=True)),
        location=Location(home),
        environ={"BENCHMARK_KEY": KEY},
    )
    typing = settings_for(bench.setup("typing", own_prices=True))
    with Atlas(engine=engine) as atlas:
        for name, length in lengths.items():
            _talk(atlas, name, length // 2)
        with atlas_server(bench, home, typing) as server:
            yield atlas, server


def _talk(atlas: Atlas, name: str, turns: int) -> None:
    for _ in range(turns):
        atlas.agent("assistant").run(PROMPT, user=_USER, conversation=name)
    assert atlas.engine.log.flush()
