"""A seeded soak of the library and the gateway against providers that fail in every known way.

    python -m benchmarks.soak                    # 100,000 requests
    python -m benchmarks.soak --requests 2000 --seed 7 --keep DIR

The library runs in this process, the gateway in two workers, and the providers in one more, on
one SQLite database. The seed fixes every request and every provider's nth answer to it; their
interleaving is the machine's. It exits with 1 if a check fails.
"""

import argparse
import asyncio
import logging
import os
import socket
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import aiohttp
import orjson

from atlas_core import AsyncAtlas
from atlas_core.store.gateway_keys import GatewayKeys
from benchmarks.soak import checks, plan, tools
from benchmarks.soak.clients import BufferedConnector, Clients
from benchmarks.soak.vitals import ask, vitals, workers_of
from tests.support.app import Server, save_settings

_SHOWN_VIOLATIONS = 5
#: For the requests of clients that have left to be wound up, and for a hang to end.
_SETTLING_SECONDS = 45


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=20, help="Vitals are taken after each.")
    parser.add_argument("--clients", type=int, default=64, help="Requests in flight.")
    parser.add_argument("--workers", type=int, default=2, help="The gateway's processes.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="A new folder in which the evidence stays.")
    options = parser.parse_args(namespace=argparse.Namespace(began=time.time()))
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch) / "soak"
        folder.mkdir(parents=True)
        evidence = _soak(folder, options)
        print(f"{len(evidence.seen):,} requests in {time.time() - options.began:.0f} s")
        failed = [check for check in checks.CHECKS if not _passes(check, evidence)]
    sys.exit(bool(failed))


def _passes(check, evidence):
    violations, figures = checks.judge(check, evidence)
    verdict = f"FAILED {len(violations):,} times" if violations else "ok"
    print(f"{check.__name__.replace('_', ' ')}: {verdict} ({figures})")
    for violation in violations[:_SHOWN_VIOLATIONS]:
        print(f"    {violation}")
    return not violations


def _soak(folder, options):
    os.environ.pop("ATLAS_DATABASE_URL", None)
    os.environ |= {plan.variable_of(name): key for name, key in plan.KEYS.items()}
    os.environ |= {"ATLAS_HOME": str(folder / "home"), "no_proxy": "127.0.0.1"}
    os.environ[tools.JOURNAL_VARIABLE] = str(folder / "tools")
    logging.basicConfig(filename=folder / "library.log")
    with ExitStack() as stack:

        def start(name, *arguments):
            command = [sys.executable, "-m", f"benchmarks.soak.{name}", *arguments]
            server = Server(command, folder / f"{name}.log")
            stack.callback(server.stop)
            return server

        # A port that is taken and never listened on refuses every connection.
        refusing = stack.enter_context(socket.socket())
        refusing.bind(("127.0.0.1", 0))
        refusing_url = f"http://127.0.0.1:{refusing.getsockname()[1]}/v1"
        providers = start("providers", options.seed, folder / "received")
        settings = plan.settings_for(providers.url, refusing_url, options.requests)
        save_settings(settings)
        served = ["--gateway-only", f"--workers={options.workers}", f"--tools={tools.__name__}"]
        gateway = start("gateway", "serve", "--port=0", *served)
        measured = asyncio.run(_drive(folder, options, gateway, providers))
    return checks.Evidence(folder, options, settings, measured)


async def _drive(folder, options, gateway, providers):
    with (folder / "seen").open("wb") as journal:
        async with AsyncAtlas(tools=[tools.ship]) as atlas:
            create, agents = GatewayKeys(atlas.engine.db).create, list(atlas.settings.agents)
            keys = {
                name: create(name, rpm=rpm, agents=agents, author="soak")
                for name, rpm in plan.GATEWAY_KEYS.items()
            }

            async def client(clients, numbers):
                for number in numbers:
                    seen = await clients.play(plan.order_of(options.seed, number))
                    journal.write(orjson.dumps(seen) + b"\n")

            measured = []
            for index in range(options.rounds):
                first, end = (options.requests * n // options.rounds for n in (index, index + 1))
                async with aiohttp.ClientSession(
                    gateway.url, connector=BufferedConnector()
                ) as http:
                    work = (Clients(atlas, http, keys), iter(range(first, end)))
                    await asyncio.gather(*(client(*work) for _ in range(options.clients)))
                measured.append(await _at_rest(gateway, providers, measured))
                print(f"{end:,}: {measured[-1]}", file=sys.stderr)
    async with aiohttp.ClientSession(headers={"x-api-key": keys["soak"]}) as http:
        metrics = await http.get(f"{gateway.url}/metrics")
        (folder / "metrics").write_bytes(await metrics.read())
    return measured


async def _at_rest(gateway, providers, earlier):
    """The vitals once no more tasks are left than ever before, or else after a while."""
    give_up = time.monotonic() + _SETTLING_SECONDS
    while True:
        await asyncio.sleep(0.2)
        now = {"library": vitals()}
        now |= {f"gateway {worker}": ask(gateway, worker) for worker in workers_of(gateway)}
        busy = any(now[name]["tasks"] > each[name]["tasks"] for each in earlier for name in now)
        now["providers"] = ask(providers)
        busy = busy or now["providers"]["open"]
        if not busy or time.monotonic() > give_up:
            return now


if __name__ == "__main__":
    main()
