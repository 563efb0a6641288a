"""Runs the lab's work in other processes, at low priority, so that no live call waits for it.

multiprocessing is no use here: its children import the main module, which Streamlit replaces.
"""

import inspect
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any, Generic, TypeVar, cast

from atlas_core.errors import AtlasError

T = TypeVar("T")

#: Processes at once, and how many of them may be searching.
MOST_WORKERS = 4
MOST_SEARCHES = 2
_QUEUE_SECONDS = 30.0


class _Worker:
    """One worker process. It ends when its input closes, so it never outlives the server."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, work: Callable[[], object], progress: Callable[[float], object]) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            pickle.dump(work, requests)
            requests.flush()
            while (reply := pickle.load(replies))[0] == "progress":
                progress(reply[1])
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.kill()
            raise AtlasError("The simulation was stopped before it had a result.") from None
        if reply[0] == "error":
            raise reply[1]
        return reply[1]

    def kill(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


class BackgroundSearch(Generic[T]):
    """A search that runs in a worker. `done` is the share of it that is done."""

    def __init__(self) -> None:
        self.done = 0.0
        self.cancelled = False
        self.outcome: Future[T] = Future()

    def cancel(self) -> None:
        self.cancelled = True


class Workers:
    """A pool of worker processes, which are started when they are first needed."""

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._slots = threading.Semaphore(MOST_WORKERS)
        self._searches = threading.Semaphore(MOST_SEARCHES)

    def call(self, work: Callable[[], T]) -> T:
        """`work` must be picklable, such as a `partial` of a module's function."""
        with self._worker() as worker:
            return cast(T, worker.run(work, lambda share: None))

    def start(self, work: Callable[[], Generator[float, None, T]]) -> BackgroundSearch[T]:
        """Run a generator that yields its progress, and do not wait for it."""
        if not self._searches.acquire(blocking=False):
            raise AtlasError(f"{MOST_SEARCHES} searches are running already. Try again soon.")
        search: BackgroundSearch[T] = BackgroundSearch()
        threading.Thread(target=self._run_search, args=(work, search), daemon=True).start()
        return search

    def close(self) -> None:
        while self._idle:
            self._idle.pop().kill()

    def _run_search(self, work: Callable[[], object], search: BackgroundSearch[Any]) -> None:
        try:
            with self._worker() as worker:

                def progress(share: float) -> None:
                    search.done = share
                    if search.cancelled:
                        worker.kill()

                result = worker.run(work, progress)
        except AtlasError as error:
            search.outcome.set_exception(error)
        else:
            search.outcome.set_result(result)
        finally:
            self._searches.release()

    @contextmanager
    def _worker(self) -> Iterator[_Worker]:
        if not self._slots.acquire(timeout=_QUEUE_SECONDS):
            raise AtlasError("The lab is busy with other simulations. Try again soon.")
        try:
            worker = self._take()
            try:
                yield worker
            finally:
                self._idle.append(worker)
        finally:
            self._slots.release()

    def _take(self) -> _Worker:
        with suppress(IndexError):
            while not (worker := self._idle.pop()).is_alive:
                worker.kill()
            return worker
        return _Worker()


def _serve() -> None:
    if sys.platform != "win32":
        os.nice(10)
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    with suppress(EOFError, BrokenPipeError):
        while True:
            for reply in _replies(pickle.load(requests)):
                pickle.dump(reply, replies)
                replies.flush()


def _replies(work: Callable[[], object]) -> Iterator[tuple[str, object]]:
    try:
        result = work()
        while inspect.isgenerator(result):
            try:
                yield "progress", next(result)
            except StopIteration as end:
                result = end.value
        yield "result", result
    except AtlasError as error:
        yield "error", error


if __name__ == "__main__":
    _serve()
