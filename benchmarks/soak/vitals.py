"""A process's memory, sockets and tasks. It reads /proc, so it needs Linux."""

import asyncio
import gc
import json
import os
import signal
from contextlib import suppress
from pathlib import Path

from tests.support.app import eventually

_MARK = "vitals "


def vitals():
    """To be called on the thread of the event loop."""
    gc.collect()
    sockets = 0
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):
            sockets += str(descriptor.readlink()).startswith("socket:")
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {
        "MiB": round(pages * os.sysconf("SC_PAGE_SIZE") / 2**20, 1),
        "objects": len(gc.get_objects()),
        "sockets": sockets,
        "tasks": len(asyncio.all_tasks()),
    }


def report_when_asked(measure):
    signal.signal(
        signal.SIGUSR1, lambda *_: os.write(1, f"{_MARK}{json.dumps(measure())}\n".encode())
    )


def ask(server, process=None):
    """The report of a `Server`, or of one of its processes, that has called `report_when_asked`."""
    before = server.output.count(_MARK)
    os.kill(process or server.process.pid, signal.SIGUSR1)
    eventually(lambda: server.output.count(_MARK) > before)
    return json.loads(server.output.rpartition(_MARK)[2].partition("\n")[0])


def workers_of(server):
    """The ids of the processes that serve: its workers, or else its own."""
    own = server.process.pid
    children = Path(f"/proc/{own}/task/{own}/children").read_text().split()
    commands = {int(child): Path(f"/proc/{child}/cmdline").read_text() for child in children}
    return [child for child, command in commands.items() if "spawn_main" in command] or [own]
