"""`atlas serve --workers N`: a supervisor that keeps N gateway processes running on one port.

Workers share their state through the database, as replicas do, and their metrics through files.
Each has a socket of its own: on one shared socket, whichever worker woke first would take a whole
burst of connections, and keep them.
"""

import asyncio
import fcntl
import logging
import multiprocessing
import os
import shutil
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from atlas_core.errors import SettingsError
from atlas_core.server import listener
from atlas_core.server.local_only import url_of

logger = logging.getLogger("atlas")

# prometheus_client reads it as it is imported, so workers are spawned, not forked.
_METRICS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_PROCESSES = multiprocessing.get_context("spawn")
_POLL_SECONDS = 0.1
_HEARTBEAT_SECONDS = 1.0
# A worker whose event loop is blocked would go on getting its share of the connections.
_HUNG_SECONDS = 30.0
_LONGEST_RESTART_DELAY = 30.0
# After the grace period, for a worker to write out its log.
_CLOSING_SECONDS = 30.0


def serve(host: str, port: int, *, workers: int, grace: int) -> bool:
    """Serve until a signal ends it. Returns whether every worker started and stopped cleanly."""
    # A shared socket would silently join the workers of another server on this port.
    with listener.listen(host, port) as exclusive:
        port = exclusive.getsockname()[1]
    with _metrics_folder() as folder:
        supervisor = _Supervisor(
            [_GatewayWorker(host, port, grace, folder) for _ in range(workers)]
        )
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, supervisor.request_stop)
        try:
            if supervisor.start():
                print(f"{workers} workers are running.")
                print(f"The gateway is at {url_of(host, port)}/v1", flush=True)
                supervisor.replace_dead_workers()
        finally:
            stopped_cleanly = supervisor.stop(grace + _CLOSING_SECONDS)
    return stopped_cleanly


class _GatewayWorker:
    """One worker's process, and each process that replaces it."""

    def __init__(self, host: str, port: int, grace: int, metrics_folder: str) -> None:
        self._address = host, port
        self._grace = grace
        self._metrics_folder = metrics_folder
        self._process: multiprocessing.process.BaseProcess | None = None
        self._was_ready = False
        # Counted, not timed, so that a container that was paused finds no worker hung.
        self._silent_polls = 0
        self._restart_delay = self._restart_at = 0.0

    def start(self, *, listen_now: bool = False) -> None:
        """Unless `listen_now`, the worker gets no connection before it can answer."""
        self._was_ready = False
        with listener.bind_shared(*self._address) as bound:
            if listen_now:
                bound.listen(listener.BACKLOG)
            self._heartbeats, heartbeat = _PROCESSES.Pipe(duplex=False)
            with heartbeat:
                arguments = (bound, heartbeat, self._grace, self._metrics_folder)
                process = _PROCESSES.Process(target=_work, args=arguments, name="atlas-worker")
                process.start()
        self._process = process

    @property
    def is_alive(self) -> bool:
        return self._process is not None and self._process.is_alive()

    def has_started(self) -> bool:
        """Whether the latest process has begun to take requests. It reads the heartbeats."""
        with suppress(EOFError):
            while self._heartbeats.poll():
                self._heartbeats.recv()
                self._was_ready, self._silent_polls = True, 0
        return self._was_ready

    def kill_if_hung(self) -> None:
        """Call it once for each poll."""
        self._silent_polls += 1
        is_hung = self.has_started() and self._silent_polls * _POLL_SECONDS > _HUNG_SECONDS
        if is_hung and self._process:
            logger.warning("Worker %s was blocked for %g s.", self._process.pid, _HUNG_SECONDS)
            self._process.kill()
            self._silent_polls = 0

    def replace_if_dead(self) -> None:
        """Start a new process, with exponential backoff while the new ones fail to start."""
        from prometheus_client.multiprocess import mark_process_dead

        if self._process and not self._process.is_alive():
            mark_process_dead(self._process.pid, self._metrics_folder)  # type: ignore[no-untyped-call]
            self._delay_restart(f"Worker {self._process.pid} ended ({self._process.exitcode}).")
            self._process = None
        if self._process is None and time.monotonic() >= self._restart_at:
            try:
                self.start()
            except (OSError, SettingsError) as error:
                self._delay_restart(f"A worker could not be started: {error}")

    def terminate(self) -> None:
        if self._process:
            self._process.terminate()

    def join(self, deadline: float) -> bool:
        """Wait for the process, and kill it at `deadline`. Returns whether it ended cleanly."""
        if self._process is None:
            return True
        self._process.join(max(0, deadline - time.monotonic()))
        self._process.kill()
        self._process.join()
        # One that is still loading has no handler yet, and nothing to lose.
        return self._process.exitcode in (0, -signal.SIGTERM)

    def _delay_restart(self, cause: str) -> None:
        backoff = min(max(1.0, 2 * self._restart_delay), _LONGEST_RESTART_DELAY)
        self._restart_delay = 0.0 if self.has_started() else backoff
        self._restart_at = time.monotonic() + self._restart_delay
        logger.warning("%s Another starts in %g s.", cause, self._restart_delay)


class _Supervisor:
    def __init__(self, workers: list[_GatewayWorker]) -> None:
        self._workers = workers
        self._stopping = False

    def request_stop(self, *_signal: object) -> None:
        self._stopping = True

    def start(self) -> bool:
        """Returns whether all workers take requests.

        The first starts alone, so that it migrates the database, or reports a wrong set-up once.
        """
        first, *others = self._workers
        first.start(listen_now=True)
        if not self._wait_for([first]):
            return False
        for worker in others:
            worker.start()
        return self._wait_for(others)

    def replace_dead_workers(self) -> None:
        """Until a signal asks for a stop."""
        while not self._stopping:
            for worker in self._workers:
                worker.kill_if_hung()
                worker.replace_if_dead()
            time.sleep(_POLL_SECONDS)

    def stop(self, seconds: float) -> bool:
        for worker in self._workers:
            worker.terminate()
        deadline = time.monotonic() + seconds
        clean = [worker.join(deadline) for worker in self._workers]
        return self._stopping and all(clean)

    def _wait_for(self, workers: list[_GatewayWorker]) -> bool:
        while not self._stopping and all(worker.is_alive for worker in workers):
            if all(worker.has_started() for worker in workers):
                return True
            time.sleep(_POLL_SECONDS)
        return False


@contextmanager
def _metrics_folder() -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="atlas-metrics-") as folder:
        os.environ[_METRICS_VARIABLE] = folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            # systemd-tmpfiles deletes old temporary files, but not those in a locked folder.
            fcntl.flock(descriptor, fcntl.LOCK_SH)
            yield folder
        finally:
            os.close(descriptor)


def _work(bound: socket.socket, heartbeat: Connection, grace: int, metrics_folder: str) -> None:
    """A worker's process."""
    # Ctrl-C reaches the whole process group. Until the server runs, the supervisor acts on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    supervisor = multiprocessing.parent_process()
    assert supervisor

    def stop_with_supervisor() -> None:
        supervisor.join()
        os.kill(os.getpid(), signal.SIGTERM)

    def beat() -> None:
        with suppress(BrokenPipeError):
            heartbeat.send(None)
            asyncio.get_running_loop().call_later(_HEARTBEAT_SECONDS, beat)

    threading.Thread(target=stop_with_supervisor, name="atlas-supervisor", daemon=True).start()
    from atlas_core.server import launch

    started = launch.run_server(launch.gateway_app(metrics_folder), bound, beat, grace)
    if not supervisor.is_alive():
        shutil.rmtree(metrics_folder, ignore_errors=True)
    raise SystemExit(0 if started else 1)
