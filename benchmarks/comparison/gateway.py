"""What a request costs `atlas serve`, Portkey's gateway and LiteLLM's proxy."""

import asyncio
import time
from collections import defaultdict
from contextlib import AbstractContextManager, ExitStack
from statistics import median
from typing import NamedTuple

import aiohttp

from benchmarks.comparison.bench import Bench
from benchmarks.comparison.bodies import agent_turn, one_line
from benchmarks.comparison.contenders import ANSWER, Setup
from benchmarks.comparison.contenders.atlas import settings_for
from benchmarks.comparison.report import Goal, Section, in_turn, paired, table
from benchmarks.comparison.servers import (
    PORTKEY_VERSION,
    Server,
    atlas_server,
    install_litellm,
    litellm_server,
    portkey_server,
)

_SECONDS = 2.0
# Node compiles what runs often, and takes some thousand requests to reach its full speed.
_WARM_UP_ROUNDS = 3


class Workload(NamedTuple):
    name: str
    body: bytes
    clients: int
    translated: bool = False
    #: The goal for Atlas's CPU, as a multiple of Portkey's.
    goal: float | None = None
    #: Portkey is left out of these, since it answers every stream with an error.
    streamed: bool = False


def workloads() -> list[Workload]:
    return [
        Workload("a one-line prompt", one_line(), 32, goal=0.6),
        Workload("a one-line prompt, streamed", one_line(stream=True), 32, streamed=True),
        Workload("an agent's turn", agent_turn(), 4, goal=0.25),
        Workload("an agent's turn, translated", agent_turn(), 4, translated=True, goal=0.5),
    ]


def atlas_for(bench: Bench, setup: Setup) -> AbstractContextManager[Server]:
    return atlas_server(bench, bench.folder(), settings_for(setup))


def gateway(bench: Bench) -> Section:
    atlas, portkey = "Atlas", f"Portkey {PORTKEY_VERSION}"
    litellm = f"LiteLLM's proxy {install_litellm()[1]}"
    starters = {atlas: atlas_for, portkey: portkey_server, litellm: litellm_server}
    rate, cpu = (defaultdict[tuple[str, str], list[float]](list) for _ in range(2))
    works = workloads()
    for translated in (False, True):
        setup = bench.setup("healthy", translated=translated)
        with ExitStack() as stack:
            servers = {
                name: stack.enter_context(start(bench, setup)) for name, start in starters.items()
            }
            for work in (each for each in works if each.translated == translated):
                names = [name for name in servers if not (work.streamed and name == portkey)]
                for round_ in range(-_WARM_UP_ROUNDS, bench.rounds):
                    for name in in_turn(names, round_):
                        per_second, cost = measure(servers[name], work)
                        if round_ >= 0:
                            rate[work.name, name].append(per_second)
                            cpu[work.name, name].append(cost)

    goals = [
        Goal(
            f"Gateway CPU, {work.name}",
            "Portkey",
            paired(cpu[work.name, atlas], cpu[work.name, portkey]),
            work.goal,
        )
        for work in works
        if work.goal
    ]
    rows = (
        [work.name.capitalize()]
        + [
            f"{median(cpu[work.name, name]) * 1e3:.2f} ms; {median(rate[work.name, name]):,.0f}/s"
            if cpu[work.name, name]
            else ""
            for name in starters
        ]
        for work in works
    )
    head = ["CPU per request; requests per second", *starters]
    return Section("The gateway", table(head, rows), goals)


def memory(bench: Bench) -> Section:
    """The rise of the peak resident memory over one request, in a server that is warm."""
    body, rows, goals = agent_turn(1100), [], []
    for translated in (False, True):
        rises = []
        for _ in range(bench.rounds):
            with atlas_for(bench, bench.setup("healthy", translated=translated)) as server:
                measure(server, Workload("", one_line(), 1))
                server.process.reset_peak()
                before = server.process.peak_megabytes()
                asyncio.run(ask_once(server, body))
                rises.append((server.process.peak_megabytes() - before) * 2**20)
        name = "Translated" if translated else "The same protocol"
        ratios = [rise / len(body) for rise in rises]
        rows.append([name, f"{median(rises) / 1e6:.1f} MB", f"{median(ratios):.1f} ×"])
        goals.append(Goal(f"Gateway memory, {name.lower()}", "the body", ratios, 5))
    head = [f"A turn of {len(body) / 1e6:.1f} MB", "Memory", "Against the body"]
    return Section("The gateway's memory", table(head, rows), goals)


def measure(server: Server, work: Workload) -> tuple[float, float]:
    """Requests per second, and the server's CPU seconds for each."""
    before = server.process.cpu()
    answered, seconds = asyncio.run(_load(server, work))
    time.sleep(0.5)  # The log's last rows are part of the cost.
    return answered / seconds, (server.process.cpu() - before) / answered


def session(server: Server) -> aiohttp.ClientSession:
    headers = {**server.headers, "content-type": "application/json"}
    return aiohttp.ClientSession(headers=headers, connector=aiohttp.TCPConnector(limit=0))


async def ask(http: aiohttp.ClientSession, server: Server, body: bytes) -> None:
    async with http.post(f"{server.url}/v1/chat/completions", data=body) as response:
        answer = await response.read()
    assert response.status == 200 and ANSWER.split()[-1].encode() in answer, answer


async def ask_once(server: Server, body: bytes) -> None:
    async with session(server) as http:
        await ask(http, server, body)


async def _load(server: Server, work: Workload) -> tuple[int, float]:
    """How many requests the clients had answered, each one after another, and in what time."""
    began = time.perf_counter()

    async def client(http: aiohttp.ClientSession) -> int:
        answered = 0
        while time.perf_counter() < began + _SECONDS:
            await ask(http, server, work.body)
            answered += 1
        return answered

    async with session(server) as http:
        counts = await asyncio.gather(*(client(http) for _ in range(work.clients)))
    return sum(counts), time.perf_counter() - began
