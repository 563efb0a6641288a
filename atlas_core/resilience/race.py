"""The attempts of one call that are alive at once. The first to give output wins."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Literal

from atlas_core.events import Purpose
from atlas_core.messages import Delta, RateLimitStatus, ReasoningPartDelta, TextPartDelta, Usage
from atlas_core.resilience.candidate_state import CandidateState
from atlas_core.resilience.clock import Clock
from atlas_core.resilience.stream import CallerStream
from atlas_core.resilience.watchdog import Watchdog

CloseReason = Literal["cancelled", "abandoned", "superseded"]


class RunningAttempt:
    """One attempt, in a task of its own. Times are monotonic.

    Whoever makes the request puts `watchdog` around it, and gives each delta to `on_delta`.
    """

    task: asyncio.Task[Any]
    #: Why Atlas closed it, if it did.
    closed_as: CloseReason | None = None
    #: Set by whoever makes the request, where they are known.
    usage: Usage | None = None
    rate_limits: RateLimitStatus | None = None
    #: Gives its room under the limits back, told the tokens used and whether it was sent.
    release: Callable[[int | None, bool], None] | None = None
    #: See `Headroom.sending`.
    sent_before = (0, 0)
    first_output: float | None = None
    first_text: float | None = None

    def __init__(
        self,
        race: "Race",
        state: CandidateState[Any],
        watchdog: Watchdog,
        purpose: Purpose | None,
        prefix: str,
    ) -> None:
        self.state = state
        self.watchdog = watchdog
        #: "hedge" or "resume"; None where it has the call's own purpose.
        self.purpose = purpose
        #: The text that its answer must begin with.
        self.prefix = prefix
        self._race = race
        self._now = race.clock.monotonic
        self._liveness = state.shared.liveness
        self.began = self._now()

    def on_delta(self, delta: Delta) -> None:
        now = self._liveness.last_output = self._now()
        self.watchdog.output(now, reasoning=type(delta) is ReasoningPartDelta)
        if self.closed_as:
            return
        if self.first_text is None:
            if self.first_output is None:
                self.first_output = now
                self._race.lead(self)
            if type(delta) is TextPartDelta:
                self.first_text = now
        if stream := self._race.stream:
            stream.send(delta)

    def close(self, reason: CloseReason) -> None:
        if not self.closed_as:
            self.closed_as = reason
            self.task.cancel()

    def end(self, _: object = None) -> None:
        if self.release:
            tokens = self.usage.total_tokens if self.usage else None
            self.release(tokens, self.watchdog.sent is not None)

    def wake_call(self) -> None:
        """Have its call look at it again. It may be called from another loop."""
        loop = self.task.get_loop()
        if not loop.is_closed():
            loop.call_soon_threadsafe(self._race.wake)


class Race:
    """Starts attempts, waits for them, and closes those that lose."""

    #: The attempt whose output the caller gets.
    leader: RunningAttempt | None = None
    _waiter: asyncio.Future[None] | None = None

    def __init__(self, clock: Clock, stream: CallerStream | None) -> None:
        self.clock = clock
        self.stream = stream
        #: Oldest first. An attempt stays here until it is taken with `take_ended`.
        self.attempts: list[RunningAttempt] = []

    @property
    def live(self) -> list[RunningAttempt]:
        return [attempt for attempt in self.attempts if not attempt.closed_as]

    def start(
        self,
        attempt: RunningAttempt,
        work: Callable[[Any, RunningAttempt], Coroutine[Any, Any, object]],
    ) -> None:
        attempt.task = asyncio.create_task(self._run(attempt, work))
        if attempt.release:  # A task that is cancelled before its first step skips `_run`.
            attempt.task.add_done_callback(attempt.end)
        attempt.state.shared.attempts.add(attempt)
        self.attempts.append(attempt)

    def lead(self, winner: RunningAttempt) -> None:
        self.leader = winner
        if self.stream:
            self.stream.begin_answer(winner.state.candidate.name)
        for attempt in self.attempts:
            if attempt is not winner:
                attempt.close("superseded")

    def wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    async def wait(self, until: float) -> None:
        """Until that monotonic time, the end of an attempt, or `wake`."""
        for attempt in self.attempts:
            if attempt.task.done():
                return
        self._waiter = asyncio.get_running_loop().create_future()
        timer = self.clock.call_later(until - self.clock.monotonic(), self.wake)
        try:
            await self._waiter
        finally:
            timer.cancel()

    def take_ended(self) -> RunningAttempt | None:
        for attempt in self.attempts:
            if attempt.task.done():
                self.attempts.remove(attempt)
                attempt.state.running = False
                attempt.state.shared.attempts.discard(attempt)
                return attempt
        return None

    async def close(self, reason: CloseReason, detach: Callable[[asyncio.Task[Any]], None]) -> None:
        """End what is left, and wait until it has been logged and paid for."""
        attempts, self.attempts = self.attempts, []
        for attempt in attempts:
            attempt.close(reason)
            attempt.state.shared.attempts.discard(attempt)
            detach(attempt.task)
        if closing := [attempt.task for attempt in attempts if attempt.task.cancelling()]:
            await asyncio.wait(closing)

    async def _run(
        self,
        attempt: RunningAttempt,
        work: Callable[[Any, RunningAttempt], Coroutine[Any, Any, object]],
    ) -> object:
        try:
            return await work(attempt.state.candidate, attempt)
        finally:
            attempt.end()
            # The task is done by the time the call wakes. A done-callback would cost one more
            # iteration of the loop.
            self.wake()
