"""Times an attempt by its output, since keep-alives defeat a socket's timeout."""

import asyncio
import math
from types import TracebackType
from typing import Self

from atlas_core.common.model_name import ModelName
from atlas_core.errors import ProviderTimeoutError
from atlas_core.resilience.clock import Clock, Timer
from atlas_core.resilience.state import STALLED
from atlas_core.settings import TimeoutSettings

_MISSED = {
    "response": "No answer came within {:g} s (timeouts.response).",
    "first_token": "No output came within {:g} s (timeouts.first_token).",
    "idle": "The answer stalled for {:g} s (timeouts.idle).",
}


class Watchdog:
    """A context manager around one request, which raises `ProviderTimeoutError` from it.

    Output only notes the time. The one timer checks when it fires whether it must wait longer.
    """

    #: The monotonic time at which the request was sent; None until then.
    sent: float | None = None
    #: When it was sent, or last gave output.
    last_output = 0.0
    #: The request is on its way, or being answered.
    active = False
    _fired = ""
    _timer: Timer | None = None

    def __init__(
        self,
        model: ModelName,
        timeouts: TimeoutSettings,
        clock: Clock,
        *,
        streamed: bool,
        deadline: float,
        deadline_blames: bool = False,
        woken_at: float = math.inf,
        message: str = "",
    ) -> None:
        """`deadline_blames` says whether silence until `deadline` counts against the model.

        An owner that calls `wake` at `woken_at` saves a quick request the cost of a timer.
        `message` replaces the error's own, where no setting gave the timeouts.
        """
        self._woken_at = woken_at
        self._message = message
        self._model = model
        self._timeouts = timeouts
        self._clock = clock
        self._streamed = streamed
        self.deadline = deadline
        # The model must have had nearly all of that time, which a wait for a budget can use up.
        self._fair_share = 0.9 * (deadline - clock.monotonic()) if deadline_blames else float("inf")

    def __enter__(self) -> Self:
        task = asyncio.current_task()
        assert task is not None
        self._task, self._cancels = task, task.cancelling()
        self.sent = self.last_output = self._clock.monotonic()
        self._limit, self._fired = "first_token" if self._streamed else "response", ""
        self._deadline_blames = self.deadline - self.last_output >= self._fair_share
        self.active = True
        self._arm()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.active = False
        if self._timer:
            self._timer.cancel()
        # Where someone else has cancelled the task too, that cancellation stands.
        ours_alone = self._fired and self._task.uncancel() <= self._cancels
        if ours_alone and kind is asyncio.CancelledError:
            raise self._error() from None

    def output(self, now: float, *, reasoning: bool) -> None:
        """Note a piece of output. A model that is reasoning may be silent for longer."""
        self.last_output = now
        limit = "response" if reasoning else "idle"
        if self._limit != limit:
            self._limit, self._deadline_blames = limit, False
            if self._due() < self._armed_for:
                self._arm()

    def wake(self) -> None:
        """See `woken_at`."""
        if self._woken_at != math.inf:
            self._woken_at = math.inf
            if self.active:
                self._arm()

    def stalled(self) -> None:
        """End the request now, because its model was found stalled."""
        self._fire(STALLED)

    def _due(self) -> float:
        allowed: float = getattr(self._timeouts, self._limit)
        return min(self.last_output + allowed, self.deadline)

    def _arm(self) -> None:
        self._armed_for = self._due()
        if self._timer:
            self._timer.cancel()
        if self._armed_for <= self._woken_at:
            seconds = self._armed_for - self._clock.monotonic()
            self._timer = self._clock.call_later(seconds, self._check)

    def _check(self) -> None:
        due = self._due()
        if due > self._armed_for:
            self._arm()
        else:
            self._fire("deadline" if due == self.deadline else self._limit)

    def _fire(self, code: str) -> None:
        if not self._fired:
            self._fired, self.active = code, False
            self._task.cancel()

    def _error(self) -> ProviderTimeoutError:
        code = self._fired
        if code == "deadline":
            message, blameless = "The call reached its deadline.", not self._deadline_blames
        elif code == STALLED:
            # Its breaker knows already.
            message, blameless = "It answered neither this request nor a small probe.", True
        else:
            message, blameless = _MISSED[code].format(getattr(self._timeouts, code)), False
        provider, model = self._model
        return ProviderTimeoutError(
            self._message or message, provider=provider, model=model, code=code, blameless=blameless
        )
