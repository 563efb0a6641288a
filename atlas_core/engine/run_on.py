"""Keeps an unstreamed request under a budget open after its call has left, to learn its cost.

A provider finishes such an answer and bills it, whether or not anyone still waits for it.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from atlas_core.engine.model import Model
from atlas_core.errors import ProviderTimeoutError
from atlas_core.events import Attempt, Listener
from atlas_core.resilience.clock import Clock
from atlas_core.resilience.liveness import SILENCE_SECONDS

T = TypeVar("T")

# Seconds between looks at whether the model is stalled, which another process may find too.
_LOOK_SECONDS = 1.0


@dataclass(slots=True)
class RunOn:
    """What a request needs to outlive its call."""

    clock: Clock
    #: Seconds for which a request may stay open in all.
    response_timeout: float
    #: Tells the call of the attempt as it stands when the call leaves it. That is not logged.
    on_estimate: Callable[[Attempt], object]
    #: Logs the attempt once its cost is known.
    publish: Listener
    #: Has a silent model probed, where probes are allowed.
    check: Callable[[Model], object]

    async def wait(self, request: asyncio.Task[T], model: Model, sent: float) -> T:
        """The answer to a request that was `sent` at that monotonic time.

        Raises its error, or `ProviderTimeoutError` once its time is up or its model is stalled.
        """
        state, woken = model.state, asyncio.Event()
        request.add_done_callback(lambda _: woken.set())
        try:
            while not request.done():
                now = self.clock.monotonic()
                left = sent + self.response_timeout - now
                if left <= 0 or state.model_breaker.is_stalled:
                    raise ProviderTimeoutError("No answer came after its caller had left.")
                if (
                    state.liveness.probe_due(sent, state.liveness.last_output, SILENCE_SECONDS)
                    <= now
                ):
                    self.check(model)
                woken.clear()
                timer = self.clock.call_later(min(left, _LOOK_SECONDS), woken.set)
                try:
                    await woken.wait()
                finally:
                    timer.cancel()
            return request.result()
        finally:
            request.cancel()
