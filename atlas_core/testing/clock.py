"""A clock that skips waits on an ordinary event loop, beside real threads and sockets."""

import asyncio
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from atlas_core.resilience.clock import Clock, Timer

# A loop counts as idle once this many of its iterations have touched no timer. Work that waits for
# no I/O, such as starting a task and reading a scripted reply, takes fewer.
_IDLE_ITERATIONS = 24
_BUSY_SECONDS = 0.001


class SkippingClock(Clock):
    """A clock that jumps to its next timer when a task sleeps on it and the loop is idle.

    Timers fire in order, so timeouts and hedges happen as they would in real time.
    """

    def __init__(self, *, frozen: bool = False) -> None:
        """With `frozen`, real time does not count, and only the jumps move the clock."""
        #: Each says whether a thread is doing work that a jump must not overtake.
        self.busy: list[Callable[[], bool]] = []
        self._frozen = frozen
        self._skipped = 0.0
        self._timers: set[_SkippingTimer] = set()
        self._changes = 0
        self._sleepers: Counter[asyncio.AbstractEventLoop] = Counter()
        self._lock = threading.RLock()
        started = time.time()
        self.now = lambda: (started if frozen else time.time()) + self._skipped
        self.monotonic = lambda: (0.0 if frozen else time.monotonic()) + self._skipped

    def advance(self, seconds: float) -> None:
        """Jump ahead, from any thread. Timers that are then due fire on their own loops."""
        with self._lock:
            self._skipped += seconds
            now = self.monotonic()
            for timer in sorted(self._timers, key=lambda timer: (timer.due, timer.order)):
                if self._frozen and timer.due > now + 1e-9:
                    break
                try:
                    timer.loop.call_soon_threadsafe(self._arm, timer)
                except RuntimeError:  # Its loop is closed.
                    self._timers.discard(timer)

    def call_later(self, seconds: float, callback: Callable[[], object]) -> Timer:
        with self._lock:
            self._changes += 1
            timer = _SkippingTimer(self.monotonic() + seconds, self._changes, callback, self._drop)
            self._timers.add(timer)
        self._arm(timer)
        return timer

    async def sleep(self, seconds: float) -> None:
        """An infinite sleep keeps the clock jumping until its task is cancelled."""
        loop = asyncio.get_running_loop()
        woken = asyncio.Event()
        timer = self.call_later(seconds, woken.set)
        if loop not in self._sleepers:
            loop.call_soon(self._jump_when_idle, loop, -1, 0)
        self._sleepers[loop] += 1
        try:
            await woken.wait()
        finally:
            self._sleepers[loop] -= 1
            timer.cancel()

    def _jump_when_idle(self, loop: asyncio.AbstractEventLoop, changes: int, idle: int) -> None:
        if not self._sleepers[loop]:
            del self._sleepers[loop]
            return
        again = partial(self._jump_when_idle, loop, self._changes)
        if changes != self._changes or idle < _IDLE_ITERATIONS:
            loop.call_soon(again, idle + 1 if changes == self._changes else 0)
        elif any(busy() for busy in self.busy) or not self._jump():
            loop.call_later(_BUSY_SECONDS, again, 0)
        else:
            loop.call_soon(again, 0)

    def _jump(self) -> bool:
        with self._lock:
            dues = [timer.due for timer in self._timers if timer.loop.is_running()]
            if not dues or min(dues) == float("inf"):
                return False
            self.advance(max(0.0, min(dues) - self.monotonic()))
            return True

    def _arm(self, timer: "_SkippingTimer") -> None:
        if timer not in self._timers:
            return
        if timer.real:
            timer.real.cancel()
        left = timer.due - self.monotonic()
        if left <= 1e-9:
            timer.real = timer.loop.call_soon(timer.fire)
        elif not self._frozen and left != float("inf"):
            timer.real = timer.loop.call_later(left, timer.fire)

    def _drop(self, timer: "_SkippingTimer") -> None:
        with self._lock, suppress(KeyError):
            self._changes += 1
            self._timers.remove(timer)


class _SkippingTimer:
    #: The loop's own timer, for when real time gets there first.
    real: asyncio.Handle | None = None

    def __init__(
        self,
        due: float,
        order: int,
        callback: Callable[[], object],
        drop: Callable[["_SkippingTimer"], None],
    ) -> None:
        self.due = due
        self.order = order
        self.loop = asyncio.get_running_loop()
        self._callback = callback
        self._drop = drop

    def fire(self) -> None:
        self._drop(self)
        self._callback()

    def cancel(self) -> None:
        self._drop(self)
        if self.real:
            self.real.cancel()
