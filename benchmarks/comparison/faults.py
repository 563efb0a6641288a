"""What a caller gets while the primary is faulty and the backup is healthy."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median
from typing import Any

from benchmarks.comparison.bench import Bench, Process
from benchmarks.comparison.report import PEERS, Section, table

#: Each fault's behaviour in the mock, and whether its calls are streamed.
_FAULTS = {
    "always 503": ("overloaded", False),
    "429, Retry-After 20": ("limited", False),
    "quota spent": ("quota", False),
    "never answers": ("silent", False),
    "stream closes early": ("cut", True),
    "stream stalls, keep-alives go on": ("stalling", True),
}
_LOOP = "repeats one tool call for ever"
_LIBRARIES = {"Atlas": "atlas", **PEERS}
_CALLS = 30
_TIMEOUT = 2.0
#: Seconds after which a call, or a looping run, counts as hanging.
_PATIENCE, _LOOP_PATIENCE = 65, 10


def faults(bench: Bench) -> Section:
    columns = [(name, tuned) for tuned in (False, True) for name in _LIBRARIES]
    with ExitStack() as stack:
        contests = {each: _Contest(bench, stack, *each) for each in columns}
        # They mostly wait, so all can run at once. A loop keeps a core busy, so each runs alone.
        with ThreadPoolExecutor(len(contests)) as pool:
            outages = list(pool.map(_Contest.outages, contests.values()))
        cells = {
            column: [*found, contests[column].loop()]
            for column, found in zip(columns, outages, strict=True)
        }
    tables = (
        table(
            [f"Primary ({'tuned' if tuned else 'defaults'})", *_LIBRARIES],
            zip([*_FAULTS, _LOOP], *(cells[name, tuned] for name in _LIBRARIES), strict=True),
        )
        for tuned in (False, True)
    )
    return Section("A faulty primary and a healthy backup", "\n\n".join(tables))


class _Contest:
    """One library, with its defaults or tuned, against every fault."""

    def __init__(self, bench: Bench, stack: ExitStack, name: str, tuned: bool) -> None:
        self._bench = bench
        self._tag = f"{name}-{tuned}"
        self._options = {"timeout": _TIMEOUT, "tuned": tuned}
        variables = {"LITELLM_MAX_STREAMING_DURATION_SECONDS": str(_TIMEOUT)} if tuned else {}
        self._worker: Process = stack.enter_context(bench.worker(_LIBRARIES[name], None, variables))
        self._worker.ask("calls", setup=bench.setup("healthy"), count=3)

    def outages(self) -> list[str]:
        rows = [
            (self._bench.setup(behaviour, f"{self._tag}-{behaviour}", **self._options), streamed)
            for behaviour, streamed in _FAULTS.values()
        ]
        outcomes = self._worker.ask("outages", rows=rows, count=_CALLS, patience=_PATIENCE)
        return [
            f"{_summary(calls)}; {self._bench.requests(f'{self._tag}-{behaviour}')} sent"
            for calls, (behaviour, _) in zip(outcomes, _FAULTS.values(), strict=True)
        ]

    def loop(self) -> str:
        setup = self._bench.setup("looping", self._tag, **self._options)
        ending = self._worker.ask("loop", setup=setup, patience=_LOOP_PATIENCE)["ending"]
        calls = self._bench.requests(self._tag)
        if ending == "absent":
            return "no agent loop"
        if ending == "hangs":
            return f"**{calls:,} calls in {_LOOP_PATIENCE} s, and still going**"
        return f"stops after {calls:,} calls"


def _summary(calls: list[dict[str, Any]]) -> str:
    times = defaultdict(list)
    for call in calls:
        times[call["ending"]].append(call["seconds"])
    parts = []
    if right := times["right"]:
        worst = f" (worst {max(right):.1f})" if max(right) > median(right) + 1 else ""
        share = "" if len(right) == len(calls) else f"{len(right)} in "
        parts.append(f"{share}{median(right):.2f} s{worst}")
    for ending, words in (
        ("raises", "{} raise"),
        ("wrong", "**{} wrong answers**"),
        ("hangs", f"**{{}} hang past {_PATIENCE} s**"),
    ):
        if times[ending]:
            parts.append(words.format(len(times[ending])))
    return ", ".join(parts)
