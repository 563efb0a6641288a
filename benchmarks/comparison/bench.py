"""The processes of a run: the mock provider, workers and servers, in a scratch folder."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import httpx

from benchmarks.comparison.contenders import KEY, Setup

ROOT = Path(__file__).parents[2]
#: What keeps the peers from looking things up on the internet, or reporting to it.
_OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_LOG": "ERROR",
    "LANGSMITH_TRACING": "false",
}
_STARTUP_SECONDS = 180
_ADDRESS = re.compile(r"(http://127\.0\.0\.1:\d+)\D")

T = TypeVar("T")


class Process:
    def __init__(self, popen: "subprocess.Popen[str]", log: Path) -> None:
        self._popen = popen
        self._log = log

    def ask(self, order: str, **arguments: Any) -> Any:
        """Have a worker carry out one of its `Orders`."""
        print(json.dumps([order, arguments], default=asdict), file=self._popen.stdin, flush=True)
        assert self._popen.stdout
        if line := self._popen.stdout.readline():
            return json.loads(line)
        raise self._failure()

    def wait_until(self, condition: Callable[[], T | None]) -> T:
        deadline = time.monotonic() + _STARTUP_SECONDS
        while not (found := condition()):
            if self._popen.poll() is not None or time.monotonic() > deadline:
                raise self._failure()
            time.sleep(0.1)
        return found

    def address(self) -> str:
        """Waits for a server to say where it listens."""
        return self.wait_until(lambda: _ADDRESS.search(self._log.read_text()))[1]

    def cpu(self) -> float:
        fields = Path(f"/proc/{self._popen.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self._popen.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def reset_peak(self) -> None:
        Path(f"/proc/{self._popen.pid}/clear_refs").write_text("5")

    def _failure(self) -> RuntimeError:
        return RuntimeError(f"{self._popen.args} failed:\n{self._log.read_text()[-3000:]}")


class Bench:
    def __init__(self, scratch: Path, rounds: int) -> None:
        self.rounds = rounds
        self._scratch = scratch
        self._provider = ""

    @contextmanager
    def provider(self) -> Iterator[None]:
        with self.server([sys.executable, "-m", "benchmarks.comparison.provider"]) as process:
            self._provider = process.address()
            yield

    def setup(self, behaviour: str, tag: str = "any", **options: Any) -> Setup:
        """A primary that behaves so and counts its requests under `tag`, and a healthy backup."""
        primary, backup = f"{behaviour}/{tag}", f"healthy/{tag}-backup"
        return Setup(f"{self._provider}/{primary}/v1", f"{self._provider}/{backup}/v1", **options)

    def requests(self, tag: str) -> int:
        return httpx.get(f"{self._provider}/count/{tag}", trust_env=False).json()

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def environment(self, home: Path) -> dict[str, str]:
        """None of the user's keys, proxies or Python options, and compiled bytecode for all."""
        return _OFFLINE | {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "ATLAS_HOME": str(home),
            "BENCHMARK_KEY": KEY,
            "PYTHONUNBUFFERED": "1",
        }

    @contextmanager
    def worker(
        self, library: str, home: Path | None = None, variables: Mapping[str, str] | None = None
    ) -> Iterator[Process]:
        command = [sys.executable, "-m", "benchmarks.comparison.worker", library]
        with self._process(command, home, variables or {}, talks=True) as process:
            yield process

    @contextmanager
    def server(
        self,
        command: Sequence[str | Path],
        home: Path | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> Iterator[Process]:
        with self._process(command, home, variables or {}, talks=False) as process:
            yield process

    @contextmanager
    def _process(
        self,
        command: Sequence[str | Path],
        home: Path | None,
        variables: Mapping[str, str],
        *,
        talks: bool,
    ) -> Iterator[Process]:
        log = self.folder() / "output"
        with (
            log.open("w") as output,
            subprocess.Popen(
                command,
                cwd=ROOT,
                env={**self.environment(home or self.folder()), **variables},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE if talks else output,
                stderr=output,
                text=True,
            ) as popen,
        ):
            try:
                yield Process(popen, log)
            finally:
                popen.kill()
