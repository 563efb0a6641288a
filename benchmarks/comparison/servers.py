"""The gateways, one process each, with a primary and a backup."""

import json
import os
import socket
import subprocess
import sys
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from atlas_core import Settings
from atlas_core.store.database import Database
from atlas_core.store.gateway_keys import GatewayKeys
from atlas_core.store.location import Location
from atlas_core.store.settings import SettingsHistory
from benchmarks.comparison.bench import ROOT, Bench, Process
from benchmarks.comparison.contenders import CLAUDE, KEY, MODEL, Setup

PORTKEY_VERSION = "1.15.2"


class Server(NamedTuple):
    process: Process
    url: str
    headers: Mapping[str, str]


@contextmanager
def atlas_server(bench: Bench, home: Path, settings: Settings) -> Iterator[Server]:
    db = Database(Location(home))
    SettingsHistory(db).save(settings, author="benchmark", base=None)
    key = GatewayKeys(db).create("benchmark", author="benchmark")
    db.close()
    command = [Path(sys.executable).with_name("atlas"), "serve", "--port", "0", "--no-browser"]
    with bench.server(command, home, {"PYTHONPATH": str(ROOT)}) as process:
        yield Server(process, process.address(), {"authorization": f"Bearer {key}"})


@contextmanager
def portkey_server(bench: Bench, setup: Setup) -> Iterator[Server]:
    """Its open-source gateway has no keys of its own, no log and no prices."""
    provider, model = ("anthropic", CLAUDE) if setup.translated else ("openai", MODEL)
    target = {"provider": provider, "api_key": KEY, "override_params": {"model": model}}
    targets = [target | {"custom_host": url} for url in (setup.primary, setup.backup)]
    config = {"strategy": {"mode": "fallback"}, "targets": targets}
    port = _free_port()
    command = [os.getenv("NODE", "node"), install_portkey(), f"--port={port}", "--headless"]
    with bench.server(command) as process:
        process.wait_until(lambda: _listens(port))
        yield Server(process, f"http://127.0.0.1:{port}", {"x-portkey-config": json.dumps(config)})


@contextmanager
def litellm_server(bench: Bench, setup: Setup) -> Iterator[Server]:
    """With a master key and no database, which is the least work that it can be set to do."""
    key = "sk-benchmark-master-key"
    name = f"anthropic/{CLAUDE}" if setup.translated else f"openai/{MODEL}"
    suffix = "/v1" if setup.translated else ""  # It adds that itself.
    primary, backup = (
        {"model": name, "api_key": KEY, "api_base": url.removesuffix(suffix)}
        for url in (setup.primary, setup.backup)
    )
    config = {
        "model_list": [
            {"model_name": "default", "litellm_params": primary},
            {"model_name": "backup", "litellm_params": backup},
        ],
        "router_settings": {"fallbacks": [{"default": ["backup"]}]},
        "litellm_settings": {"telemetry": False},
        "general_settings": {"master_key": key},
    }
    file = bench.folder() / "litellm.yaml"
    file.write_text(json.dumps(config))
    port = _free_port()
    options = ["--config", file, "--host", "127.0.0.1", "--port", str(port), "--num_workers", "1"]
    with bench.server([install_litellm()[0], *options]) as process:
        process.wait_until(lambda: _listens(port))
        yield Server(process, f"http://127.0.0.1:{port}", {"authorization": f"Bearer {key}"})


def install_portkey() -> Path:
    """Its script, which npm installs into the user's cache."""
    folder = platformdirs.user_cache_path("atlas-benchmarks") / f"portkey-{PORTKEY_VERSION}"
    script = folder / "node_modules/@portkey-ai/gateway/build/start-server.js"
    if not script.exists():
        options = ["--silent", "--ignore-scripts", "--prefix", str(folder)]
        package = f"@portkey-ai/gateway@{PORTKEY_VERSION}"
        subprocess.run(["npm", "install", *options, package], check=True)
    return script


def install_litellm() -> tuple[Path, str]:
    """The command and version of the newest proxy that resolves, in an environment of its own."""
    newest = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["uv"]["exclude-newer"]
    options = ["--compile-bytecode", "--exclude-newer", newest, "--python", sys.executable]
    script = "import sys, importlib.metadata as m; print(sys.executable, m.version('litellm'))"
    command = ["uv", "tool", "run", *options, "--from", "litellm[proxy]", "python", "-c", script]
    python, _, release = subprocess.check_output(command, text=True).strip().rpartition(" ")
    return Path(python).with_name("litellm"), release


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def _listens(port: int) -> bool:
    with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
