"""Runs Atlas beside aiohttp, httpx and its peers, and prints the figures as Markdown.

    uv run --group peers python -m benchmarks
    uv run --group peers python -m benchmarks calls gateway --rounds 3

It needs Linux, whose /proc gives the other processes' CPU and memory. The gateway's part needs
npm, and Node.js as `node` or in NODE.
"""

import argparse
import os
import platform
import resource
import signal
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks.comparison import calls, chat, faults, gateway, startup, streams
from benchmarks.comparison.bench import Bench
from benchmarks.comparison.report import table

_PARTS = {
    "calls": calls.costs,
    "crowd": calls.crowd,
    "startup": startup.startup,
    "gateway": gateway.gateway,
    "streams": streams.streams,
    "memory": gateway.memory,
    "conversation": chat.conversation,
    "sessions": chat.sessions,
    "faults": faults.faults,
}
_PACKAGES = ("aiohttp", "httpx", "litellm", "pydantic-ai-slim", "langchain")


def _machine() -> str:
    processor = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0]
    processor = processor.strip(": \t") or platform.machine()
    packages = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    return (
        f"{len(os.sched_getaffinity(0))} cores of {processor}, "
        f"load {os.getloadavg()[0]:.1f} at the start. "
        f"Python {platform.python_version()}, {packages}."
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(_PARTS)}")
    parser.add_argument("--rounds", type=int, default=5, help="crowd stops at 3 (default: 5)")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - _PARTS.keys():
        parser.error(f"there is no part {min(unknown)}; choose from {', '.join(_PARTS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    # A thousand calls at once need more sockets than a shell usually allows.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    # So that the processes that this one starts end with it.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(_machine(), flush=True)
    goals = []
    with tempfile.TemporaryDirectory(prefix="atlas-benchmark-") as scratch:
        bench = Bench(Path(scratch), arguments.rounds)
        with bench.provider():
            for part in arguments.parts or _PARTS:
                section = _PARTS[part](bench)
                print(f"\n### {section.title}\n\n{section.table}", flush=True)
                goals += section.goals
    if goals:
        head = ["Measure", "Goal", "Median", "Range of the rounds", ""]
        print(f"\n### Goals\n\n{table(head, (goal.row() for goal in goals))}")


if __name__ == "__main__":
    main()
