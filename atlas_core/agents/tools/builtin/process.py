"""Runs a program within a time and a size, and leaves none of its processes behind."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

_KEPT_BYTES = 128 * 1024
_POLL_SECONDS = 0.02
# Named one by one, since a secret can be in a variable of any name.
_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "TEMP", "SYSTEMROOT")
_PYTHON = {
    # Cached bytecode would hide an edit of the same length within the same second.
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONUTF8": "1",
    "NO_COLOR": "1",
}


@dataclass(frozen=True, slots=True)
class Finished:
    """How a program ended."""

    #: None where it ran out of time.
    status: int | None
    #: The end of what it wrote to both streams.
    output: str


async def run_python(
    *arguments: str,
    folder: Path,
    timeout: float,
    launcher: Sequence[str] = (),
    variables: Mapping[str, str] | None = None,
) -> Finished:
    """Run Atlas's own interpreter through `launcher`, with no secret in its environment."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # Not the loop's own subprocesses: uvloop's inherit this process's open files and sockets.
    process = subprocess.Popen(
        [*launcher, sys.executable, *arguments],
        bufsize=0,
        cwd=folder,
        env={**inherited, **_PYTHON, **(variables or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    output = bytearray()
    reader = threading.Thread(target=_collect, args=(process.stdout, output), daemon=True)
    try:
        reader.start()
        await _wait(lambda: process.poll() is not None, timeout)
        status = process.returncode
    finally:
        _kill_group(process)
        # A child that has left the group may hold the output open.
        await _wait(lambda: process.poll() is not None and not reader.is_alive(), 2)
    return Finished(status, output.decode(errors="replace"))


def _collect(pipe: IO[bytes], output: bytearray) -> None:
    with pipe:
        while data := pipe.read(_KEPT_BYTES):
            output += data
            del output[:-_KEPT_BYTES]


async def _wait(is_done: Callable[[], bool], seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not is_done():
                await asyncio.sleep(_POLL_SECONDS)


def _kill_group(process: "subprocess.Popen[bytes]") -> None:
    # macOS refuses to signal a group in which only zombies are left.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
