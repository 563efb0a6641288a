"""Tells a hung model from one that is writing a long answer, by sending it a small probe."""

import asyncio
import math
from collections.abc import Awaitable, Callable

from atlas_core.events import Scope
from atlas_core.resilience.breaker import Breaker
from atlas_core.resilience.clock import Clock

#: A model that has given no output for this long, while an attempt waits, is probed.
SILENCE_SECONDS = 5.0
#: A model whose probe stays silent for this long is stalled.
PROBE_SECONDS = 5.0

# A model that proved slow and not hung gets this many times as long, until the memory expires.
_SLOW_FACTOR, _LONGEST_PROBE, _SLOW_MEMORY_SECONDS = 4, 320.0, 600.0

#: Sends one probe, and waits up to that many seconds. Gives False if the model stayed silent or
#: went silent within its reply, True for any other outcome, and None where none could be sent.
Probe = Callable[[float], Awaitable[bool | None]]


class Liveness:
    """The signs of life of one model in this process. It has one probe out at a time."""

    #: The monotonic time of the latest output of any attempt.
    last_output = -math.inf
    #: When a probe last came back without showing a stall.
    probed = -math.inf
    #: Its server answers one request at a time, so a slow start only means that it is busy.
    queues = False

    def __init__(self, breaker: Breaker, clock: Clock, wake: Callable[[], None]) -> None:
        """`wake` tells the calls that wait for this model to look at it again."""
        self._breaker = breaker
        self._clock = clock
        self._wake = wake
        self._task: asyncio.Task[None] | None = None
        self._slow_seconds, self._slow_until = PROBE_SECONDS, -math.inf

    def probe_due(self, silent_since: float, last_sign: float, after: float) -> float:
        """When an attempt that has been silent since then should have the model probed.

        `last_sign` is when another attempt last showed that the model works. Each probe that is
        answered triples the wait for the next, so a long answer costs few.
        """
        due = max(silent_since, last_sign) + after
        if self.probed > silent_since:
            due = max(due, self.probed + 2 * (self.probed - silent_since))
        return due

    def check(self, probe: Probe, scope: Scope) -> asyncio.Task[None] | None:
        """Start to find out whether the model is stalled, unless that is known or under way."""
        if self._breaker.is_stalled or self._is_probing():
            return None
        self._task = asyncio.create_task(self._check(probe, scope))
        return self._task

    def recheck(
        self, probe: Probe, scope: Scope, *, last_resort: bool = False
    ) -> asyncio.Task[None] | None:
        """Start to find out whether a stalled model is back, if a probe is due."""
        if self._breaker.probe_in(last_resort=last_resort):
            return None
        if self._task and self._is_probing():
            if self._task.get_name() == "recheck":
                return None
            self._task.get_loop().call_soon_threadsafe(self._task.cancel)
        self._task = asyncio.create_task(self._recheck(probe, scope), name="recheck")
        return self._task

    def answered_while_stalled(self, scope: Scope, waited: float) -> None:
        """A caller with no other model got output after `waited` seconds."""
        if waited > self._allowed():
            self._remember_slow()
        self._breaker.close(scope, "It answered after all.")

    def has_lost(self, silent_since: float) -> bool:
        """Whether a request that has been silent since then was lost in a stall that is over.

        A model that was only busy or slow has lost none.
        """
        now = self._clock.monotonic()
        if self.queues or now < self._slow_until or silent_since >= self._breaker.stall_ended_at:
            return False
        return now - silent_since >= SILENCE_SECONDS + PROBE_SECONDS

    def _is_probing(self) -> bool:
        task = self._task
        return task is not None and not task.done() and task.get_loop().is_running()

    async def _check(self, probe: Probe, scope: Scope) -> None:
        began, allowed = self._clock.monotonic(), self._allowed()

        def stall() -> None:
            if max(self.last_output, self.probed) <= began:
                self._breaker.stall(scope)
            self._wake()

        timer = self._clock.call_later(allowed, stall)
        try:
            # It stays open past the verdict, because a late reply says that the server was busy.
            replied = await probe(allowed + min(self._breaker.settings.reset_timeout, 120.0))
        finally:
            timer.cancel()
        took = self._clock.monotonic() - began
        if replied is False:
            if self.probed >= began:
                # Its reply began and stopped, so the first words of other attempts prove nothing.
                self._breaker.stall(scope)
                self._wake()
            elif took < allowed:
                stall()
        elif not self._breaker.is_stalled:
            self.probed = self._clock.monotonic()
            if replied and took > PROBE_SECONDS:
                self._slow_until = self.probed + _SLOW_MEMORY_SECONDS
        elif replied and await probe(PROBE_SECONDS):
            self._remember_slow()
            self._breaker.close(scope, "It was only busy, and answers again.")

    async def _recheck(self, probe: Probe, scope: Scope) -> None:
        breaker = self._breaker
        if not await breaker.claim(scope):
            return
        try:
            # Where no probe can be sent, only real calls can tell.
            if await probe(self._allowed()) is False:
                breaker.stall(scope)
            else:
                breaker.close(scope, "A probe succeeded.")
        finally:
            breaker.release(scope)

    def _allowed(self) -> float:
        return self._slow_seconds if self._clock.monotonic() < self._slow_until else PROBE_SECONDS

    def _remember_slow(self) -> None:
        self._slow_seconds = min(_SLOW_FACTOR * self._allowed(), _LONGEST_PROBE)
        self._slow_until = self._clock.monotonic() + _SLOW_MEMORY_SECONDS
