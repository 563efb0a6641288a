"""Does the lab predict reality, and how fast is it? Run: python -m benchmarks.lab

Each shipped scenario is shortened and played three times: in real time by the engine over loopback
HTTP, in the simulator, and as a replay of the real run's log.
"""

import argparse
import asyncio
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from atlas_core import AsyncAtlas, Settings
from atlas_core.engine import Engine
from atlas_core.errors import ProviderError
from atlas_core.providers.scripted import Fail, Hang, Received, Say, Step
from atlas_core.simulation.recording import read_incident
from atlas_core.simulation.report import Report, disagreements
from atlas_core.simulation.scenario import Scenario, shipped
from atlas_core.simulation.simulator import Subject, simulate
from atlas_core.simulation.world import Arrival, Reaction
from atlas_core.store.location import Location
from tests.support.provider import ProviderServer, chain_settings

MODELS = ("a/model", "b/model")
TIMES = {"duration", "latency", "start", "end", "every", "lasts", "within", "retry_after"}
TIMES |= {"base_delay", "max_delay", "jitter", "window", "reset_timeout", "last_resort_probe"}
TIMES |= {"first_token", "idle", "response", "deadline"}
RATES = {"rate", "capacity"}


def faster(value: Any, factor: float, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: faster(inner, factor, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [faster(inner, factor) for inner in value]
    return value / factor if key in TIMES else value * factor if key in RATES else value


def shortened(scenario: Scenario, seconds: float) -> tuple[Scenario, dict[str, Any]]:
    """The scenario and the default settings, with all their times divided by one factor.

    No real client could send a burst that much faster, so with bursts only the calm is cut.
    """
    factor = scenario.duration / seconds
    fields = scenario.model_dump(exclude_none=True)
    tables = Settings().model_dump(include={"retry", "timeouts", "breaker"})
    if scenario.bursts:
        fields["duration"] /= factor
        fields["bursts"]["every"] /= factor
        return Scenario.model_validate(fields), tables
    return Scenario.model_validate(faster(fields, factor)), faster(tables, factor)


def acted_out(reaction: Reaction) -> Step:
    if reaction.kind == "hang":
        return Hang()
    if reaction.kind not in ("ok", "stream_interrupted"):
        return Fail(reaction.kind, retry_after=reaction.retry_after, delay=reaction.seconds)
    first = reaction.first_text or reaction.seconds
    ending = {} if reaction.kind == "ok" else {"then": "end"}
    return Say(["An ", reaction.seconds - first, "answer."], delay=first, **ending)


async def play(scenario: Scenario, tables: dict[str, Any], location: Location) -> Settings:
    react, asked = scenario.providers(MODELS, 0), Counter[tuple[int, str]]()

    def respond(model: str, received: Received) -> Step:
        request = int(received.prompt)
        asked[request, model] += 1
        return acted_out(react(request, model, asked[request, model] - 1, time.monotonic() - began))

    async def ask(number: int, arrival: Arrival) -> None:
        with suppress(ProviderError):
            if arrival.streamed:
                async with atlas.stream("default", str(number)) as stream:
                    async for _ in stream:
                        pass
            else:
                await atlas.text("default", str(number))

    servers = [ProviderServer("Warm.") for _ in MODELS]
    settings = chain_settings(*servers, **tables)
    async with AsyncAtlas(engine=Engine(settings, location=location)) as atlas:
        for model, server in zip(MODELS, servers, strict=True):
            await atlas.text(model, "Warm up")
            server.script(partial(respond, model))
        began = time.monotonic()
        async with asyncio.TaskGroup() as requests:
            for number, arrival in enumerate(scenario.arrivals(0)):
                await asyncio.sleep(began + arrival.at - time.monotonic())
                requests.create_task(ask(number, arrival))
    for server in servers:
        server.stop()
    return settings


def compare(name: str, seconds: float) -> tuple[Report, Report, Report]:
    """The real run, the simulation and the replay."""
    scenario, tables = shortened(Scenario.load(name), seconds)
    with tempfile.TemporaryDirectory() as home:
        location, since = Location(Path(home)), time.time()
        subject = Subject(asyncio.run(play(scenario, tables, location)), "default")
        incident = read_incident(location, "default", since, time.time(), MODELS)
    return incident.recorded, simulate(subject, scenario), simulate(subject, incident)


def times_real_time() -> float:
    """For an hour of 10,000 requests with an outage in it."""
    hour = Scenario.load("outage").model_copy(update={"duration": 3600, "rate": 10_000 / 3600})
    chains = {"default": {"models": ["sandbox/primary", "sandbox/backup"]}}
    began = time.perf_counter()
    simulate(Subject(Settings.from_dict({"chains": chains}), "default"), hour)
    return 3600 / (time.perf_counter() - began)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=list(shipped()))
    parser.add_argument("--seconds", type=float, default=80, help="of real time for each scenario")
    parser.add_argument("--jobs", type=int, default=4, help="scenarios at once")
    options = parser.parse_args()
    speed = times_real_time()
    print(f"An hour of 10,000 requests runs {speed:,.0f} times faster than real time.\n")
    print(
        "| Scenario | Requests | Answered, % | Attempts | p95, ms | Agrees |\n" + "|---" * 6 + "|"
    )
    missed = speed < 1000
    with ProcessPoolExecutor(options.jobs) as pool:
        results = pool.map(partial(compare, seconds=options.seconds), options.scenarios)
        for name, runs in zip(options.scenarios, results, strict=True):
            off = [*disagreements(runs[0], runs[1]), *disagreements(runs[0], runs[2])]
            missed |= bool(off)
            cells = [
                f"`{name}`",
                f"{runs[0].requests:,}",
                " / ".join(f"{100 * run.share_answered:.1f}" for run in runs),
                " / ".join(f"{run.attempts:,}" for run in runs),
                " / ".join(f"{1000 * run.p95:,.0f}" for run in runs),
                f"no: {', '.join(off)}" if off else "yes",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
    print("\nEach cell: real / simulated / replayed.")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
