"""The CPU of a call and of a streamed chunk, and a thousand calls at once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from statistics import median

from benchmarks.comparison.bench import Bench, Process
from benchmarks.comparison.report import PEERS, Goal, Section, in_turn, paired, table

AIOHTTP, HTTPX, BLOCKING_HTTPX = "aiohttp", "httpx.AsyncClient", "httpx.Client"
ASYNC, BLOCKING = "AsyncAtlas", "Atlas"
_BUDGET = ", under a budget"
_LIBRARIES = {
    AIOHTTP: "bare",
    HTTPX: "plain",
    BLOCKING_HTTPX: "plain_blocking",
    ASYNC: "atlas",
    BLOCKING: "atlas_blocking",
    ASYNC + _BUDGET: "atlas",
    BLOCKING + _BUDGET: "atlas_blocking",
    **PEERS,
}
#: Each column's order, provider and count a round. A peer, being slower, gets a fifth of it.
_WORK = {
    "call": ("calls", "healthy", 1000),
    "chunk in a burst": ("chunks", "burst", 20),
    "chunk read by itself": ("chunks", "paced", 1),
}
_CROWD = 1000
_CROWD_ROUNDS = 3


def costs(bench: Bench) -> Section:
    cpu: dict[tuple[str, str], list[float]] = defaultdict(list)
    with _workers(bench, _LIBRARIES) as workers:
        for round_ in range(-1, bench.rounds):  # The first only warms up.
            for unit, (order, behaviour, count) in _WORK.items():
                for name in in_turn(workers, round_):
                    if unit == "call" or not name.endswith(_BUDGET):
                        setup = bench.setup(behaviour, budget=name.endswith(_BUDGET))
                        share = max(count // 5, 1) if name in PEERS else count
                        figures = workers[name].ask(order, setup=setup, count=share)
                        if round_ >= 0:
                            cpu[name, unit].append(figures["cpu"])

    def cell(name: str, unit: str) -> str:
        if not cpu[name, unit]:
            return ""
        ratio = median(paired(cpu[name, unit], cpu[AIOHTTP, unit]))
        return f"{median(cpu[name, unit]) * 1e6:,.0f} µs ({ratio:.1f} ×)"

    goals = [
        Goal(f"CPU per {unit}, {name}", base, paired(cpu[name, unit], cpu[base, unit]), limit)
        for unit, name, base, limit in (
            ("call", ASYNC, AIOHTTP, 2.0),
            ("call", ASYNC, HTTPX, 0.6),
            ("call", BLOCKING, BLOCKING_HTTPX, 1.0),
            ("call", ASYNC + _BUDGET, HTTPX, 2.0),
            ("chunk in a burst", ASYNC, HTTPX, 1.0),
            ("chunk read by itself", ASYNC, HTTPX, 1.0),
        )
    ]
    head = ["CPU (× aiohttp)", *(f"Per {unit}" for unit in _WORK)]
    rows = ([name, *(cell(name, unit) for unit in _WORK)] for name in _LIBRARIES)
    return Section("Calls and chunks", table(head, rows), goals)


def crowd(bench: Bench) -> Section:
    names = (AIOHTTP, HTTPX, ASYNC, ASYNC + _BUDGET, *PEERS)
    libraries = {name: _LIBRARIES[name] for name in names}
    wall, cpu, memory = (defaultdict[str, list[float]](list) for _ in range(3))
    for round_ in range(min(bench.rounds, _CROWD_ROUNDS)):
        for name in in_turn(libraries, round_):
            budget = name.endswith(_BUDGET)
            healthy, slow = (bench.setup(each, budget=budget) for each in ("healthy", "slow"))
            # A new process each time, so that no library has connections left from the last.
            with bench.worker(libraries[name]) as worker:
                worker.ask("calls", setup=slow, count=1)
                worker.ask("calls", setup=healthy, count=20)
                figures = worker.ask("crowd", setup=slow, count=_CROWD)
                memory[name].append(worker.peak_megabytes())
            wall[name].append(figures["wall"])
            cpu[name].append(figures["cpu"])
    measure = "CPU per call, 1,000 at once"
    goals = [Goal(measure, AIOHTTP, paired(cpu[ASYNC], cpu[AIOHTTP]), 2.0)]
    rows = (
        [
            name,
            f"{median(wall[name]):.2f} s",
            f"{median(cpu[name]) * 1e6:,.0f} µs ({median(paired(cpu[name], cpu[AIOHTTP])):.1f} ×)",
            f"{median(memory[name]):.0f} MB",
        ]
        for name in libraries
    )
    head = ["", "All answered after", "CPU per call (× aiohttp)", "Peak memory"]
    return Section("1,000 calls at once", table(head, rows), goals)


@contextmanager
def _workers(bench: Bench, libraries: Mapping[str, str]) -> Iterator[dict[str, Process]]:
    with ExitStack() as stack:
        yield {name: stack.enter_context(bench.worker(each)) for name, each in libraries.items()}
