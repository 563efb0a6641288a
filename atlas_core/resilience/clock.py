"""Time, real and virtual."""

import asyncio
import selectors
import time
from collections.abc import Callable


class Clock:
    """Real time. Timeouts are timers of the running loop, whatever the clock."""

    #: Unix time, for what is stored or shared between processes.
    now: Callable[[], float] = time.time
    #: For durations.
    monotonic: Callable[[], float] = time.monotonic

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


class SkippingClock(Clock):
    """Real time that jumps over every sleep, for tests on an ordinary loop."""

    def __init__(self) -> None:
        self._skipped = 0.0
        self.now = lambda: time.time() + self._skipped
        self.monotonic = lambda: time.monotonic() + self._skipped

    def advance(self, seconds: float) -> None:
        self._skipped += seconds

    async def sleep(self, seconds: float) -> None:
        self.advance(seconds)
        await asyncio.sleep(0)


class _JumpingSelector(selectors.SelectSelector):
    time = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout is None:
            raise RuntimeError("Every task on virtual time is waiting, and no timer is set.")
        self.time += timeout
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    """A loop without I/O whose time jumps to the next timer. Its `clock` starts at `epoch`."""

    def __init__(self, epoch: float = 0.0) -> None:
        self._jumps = _JumpingSelector()
        super().__init__(self._jumps)
        # Above the spacing of floats for years of virtual time, so a due timer is never missed.
        self._clock_resolution = 1e-7
        self.clock = Clock()
        self.clock.monotonic = self.time
        self.clock.now = lambda: epoch + self._jumps.time

    def time(self) -> float:
        return self._jumps.time
