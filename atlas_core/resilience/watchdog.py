"""Times an attempt by its output, since keep-alives defeat a socket's timeout."""

import asyncio
from types import TracebackType
from typing import Self

from atlas_core.errors import ProviderTimeoutError
from atlas_core.settings import TimeoutSettings

_MISSED = {
    "response": "No answer came within {:g} s (timeouts.response).",
    "first_token": "No output came within {:g} s (timeouts.first_token).",
    "idle": "The answer stalled for {:g} s (timeouts.idle).",
}


class Watchdog:
    """Put it around the request, in the task that waits: it raises `ProviderTimeoutError`.

    Progress only notes the time. The one timer finds out when it fires that it must wait on.
    """

    def __init__(
        self,
        model: str,
        timeouts: TimeoutSettings,
        *,
        streamed: bool,
        seconds_left: float,
        deadline_blames: bool,
    ) -> None:
        """`deadline_blames` says whether silence until the call's deadline is the model's fault."""
        self._model = model
        self._timeouts = timeouts
        self._streamed = streamed
        self._loop = asyncio.get_running_loop()
        self._deadline = self._loop.time() + seconds_left
        # The model must have had nearly all of that time, which a wait for a budget can use up.
        self._fair_share = 0.9 * seconds_left if deadline_blames else float("inf")

    def __enter__(self) -> Self:
        task = asyncio.current_task(self._loop)
        assert task is not None
        self._task, self._cancels = task, task.cancelling()
        self._heard = self._loop.time()
        self._limit, self._fired = "first_token" if self._streamed else "response", ""
        self._deadline_blames = self._deadline - self._heard >= self._fair_share
        self._arm(self._due())
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._timer.cancel()
        # Where the caller has cancelled too, its cancelling wins.
        ours_alone = self._fired and self._task.uncancel() <= self._cancels
        if ours_alone and kind is asyncio.CancelledError:
            raise self._error() from None

    def output(self) -> None:
        self._heard = self._loop.time()
        if self._limit != "idle":
            self._switch("idle")

    def reasoning(self) -> None:
        self._heard = self._loop.time()
        if self._limit != "response":
            self._switch("response")

    def _switch(self, limit: str) -> None:
        self._limit, self._deadline_blames = limit, False
        self._timer.cancel()
        self._arm(self._due())

    def _due(self) -> float:
        allowed: float = getattr(self._timeouts, self._limit)
        return min(self._heard + allowed, self._deadline)

    def _arm(self, due: float) -> None:
        self._timer = self._loop.call_at(due, self._check, due)

    def _check(self, armed_for: float) -> None:
        due = self._due()
        if due > armed_for:
            self._arm(due)
        elif not self._fired:
            self._fired = "deadline" if due == self._deadline else self._limit
            self._task.cancel()

    def _error(self) -> ProviderTimeoutError:
        provider, _, model = self._model.partition("/")
        if self._fired == "deadline":
            message, blameless = "The call reached its deadline.", not self._deadline_blames
        else:
            allowed = getattr(self._timeouts, self._fired)
            message, blameless = _MISSED[self._fired].format(allowed), False
        return ProviderTimeoutError(
            message, provider=provider, model=model, code=self._fired, blameless=blameless
        )
