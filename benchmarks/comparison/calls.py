"""The CPU of a call and of a streamed chunk, and a thousand calls at once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from statistics import median

from benchmarks.comparison.bench import Bench, Process
from benchmarks.comparison.report import PEERS, Goal, Section, in_turn, paired, table

HTTPX, ASYNC, BLOCKING = "httpx.AsyncClient", "AsyncAtlas", "Atlas"
_BUDGET = ", under a budget"
_LIBRARIES = {
    HTTPX: "plain",
    "httpx.Client": "plain_blocking",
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

    def ratios(name: str, unit: str) -> list[float]:
        return paired(cpu[name, unit], cpu[HTTPX, unit])

    def cell(name: str, unit: str) -> str:
        if not cpu[name, unit]:
            return ""
        return f"{median(cpu[name, unit]) * 1e6:,.0f} µs ({median(ratios(name, unit)):.2f} ×)"

    goals = [
        Goal(f"CPU per {unit}, {name}{how}", "httpx", ratios(name + how, unit), limit)
        for unit, how, limit in (
            ("call", "", 0.8),
            ("call", _BUDGET, 2.0),
            ("chunk in a burst", "", 1.0),
            ("chunk read by itself", "", 1.0),
        )
        for name in (ASYNC, BLOCKING)
    ]
    head = ["", *(f"CPU per {unit}" for unit in _WORK)]
    rows = ([name, *(cell(name, unit) for unit in _WORK)] for name in _LIBRARIES)
    return Section("Calls and chunks", table(head, rows), goals)


def crowd(bench: Bench) -> Section:
    libraries = {name: _LIBRARIES[name] for name in (HTTPX, ASYNC, ASYNC + _BUDGET, *PEERS)}
    wall, cpu, alone, again, memory = (defaultdict[str, list[float]](list) for _ in range(5))
    for round_ in range(min(bench.rounds, _CROWD_ROUNDS)):
        for name in in_turn(libraries, round_):
            budget = name.endswith(_BUDGET)
            healthy, slow = (bench.setup(each, budget=budget) for each in ("healthy", "slow"))
            # A new process each time, so that no library has connections left from the last.
            with bench.worker(libraries[name]) as worker:
                worker.ask("calls", setup=slow, count=1)
                worker.ask("calls", setup=healthy, count=20)
                count = _CROWD // 10 if name in PEERS else _CROWD
                alone[name].append(worker.ask("calls", setup=healthy, count=count)["cpu"])
                figures = worker.ask("crowd", setup=slow, count=_CROWD)
                memory[name].append(worker.peak_megabytes())
                if libraries[name] == "atlas":
                    again[name].append(worker.ask("crowd", setup=slow, count=_CROWD)["cpu"])
            wall[name].append(figures["wall"])
            cpu[name].append(figures["cpu"])
    best = min(PEERS, key=lambda name: median(wall[name]))
    goals = [
        Goal(
            "CPU per call, 1,000 in flight", "one at a time", paired(cpu[ASYNC], alone[ASYNC]), 2.0
        ),
        Goal("Time for 1,000 calls at once", best, paired(wall[ASYNC], wall[best]), 1 / 3),
    ]
    rows = (
        [
            name,
            f"{median(wall[name]):.2f} s",
            f"{median(cpu[name]) * 1e6:,.0f} µs",
            f"{median(paired(cpu[name], alone[name])):.2f} ×",
            f"{median(paired(again[name], alone[name])):.2f} ×" if again[name] else "",
            f"{median(memory[name]):.0f} MB",
        ]
        for name in libraries
    )
    head = [
        "",
        "All answered after",
        "CPU per call",
        "Against its own, one at a time",
        "The same, with connections open",
        "Peak memory",
    ]
    return Section("1,000 calls at once", table(head, rows), goals)


@contextmanager
def _workers(bench: Bench, libraries: Mapping[str, str]) -> Iterator[dict[str, Process]]:
    with ExitStack() as stack:
        yield {name: stack.enter_context(bench.worker(each)) for name, each in libraries.items()}
