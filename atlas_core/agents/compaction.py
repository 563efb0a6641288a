"""Keeps a history within the model's window by putting a summary in place of its older part."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable
from typing import Self

from atlas_core.agents.context import RunContext
from atlas_core.agents.history import History, Line
from atlas_core.agents.history_files import fit_files, optional_files
from atlas_core.agents.summaries import summarize
from atlas_core.calls.replies import Reply
from atlas_core.errors import AllModelsFailedError, AtlasError, ContextOverflowError, ProviderError
from atlas_core.events import Compacted, Purpose
from atlas_core.messages import Message, Request
from atlas_core.providers.tokens import estimate_input_tokens
from atlas_core.records.conversations import Note, Summary

#: Compactions for one model call, after a provider's refusal.
_ROUNDS = 3
#: Tokens. No summary request fits in less.
_SMALLEST_WINDOW = 256
#: The token estimate errs high, but by less than this factor.
_MOST_OVERESTIMATE = 4


class ContextWindow:
    """Asks a chain, and compacts first or afterwards where the history is too long for it."""

    def __init__(
        self, ctx: RunContext, target: str, request: Callable[[], Request], tokens: int | None
    ) -> None:
        self._ctx = ctx
        self._target = target
        self._whole_request = request
        self._known = tokens
        self._files_refused = False

    @classmethod
    async def of(cls, ctx: RunContext, target: str, request: Callable[[], Request]) -> Self:
        # Only the first model's window counts. A smaller backup reports an overflow itself.
        facts = await asyncio.to_thread(ctx.engine.facts, ctx.engine.models_of(target)[0])
        return cls(ctx, target, request, facts.context_window)

    async def ask(self, purpose: Purpose, *, stream: bool) -> Reply:
        """One model call. Where it is refused, it is made again without its optional files."""
        try:
            return await self._ask(purpose, stream)
        except AtlasError as error:
            refused = any(e.kind in ("invalid_request", "unsupported") for e in _causes(error))
            if not (refused and optional_files(self._request(), self._question)):
                raise
        self._files_refused = True
        reply = await self._ask(purpose, stream)
        await self._ctx.record(Note("left_out"))
        return reply

    @property
    def _question(self) -> Message | None:
        """The user's latest message. None if the caller passed the history, and so can edit it."""
        line = self._ctx.journal.history.question
        return line.message if line and self._ctx.journal.is_saved else None

    def _request(self) -> Request:
        return fit_files(self._whole_request(), self._question, refused=self._files_refused)

    async def _ask(self, purpose: Purpose, stream: bool) -> Reply:
        request = await self._fitted_request()
        for rounds_left in reversed(range(_ROUNDS)):
            try:
                return await self._ctx.ask(self._target, request, purpose, stream=stream)
            except ProviderError as error:
                if not _overflowed(error) or not await self._compact_after_overflow(
                    request, rounds_left == 0
                ):
                    raise
            request = self._request()
        return await self._ctx.ask(self._target, request, purpose, stream=stream)

    async def _fitted_request(self) -> Request:
        request = self._request()
        if self._known is None:
            return request
        answer = min(request.max_output_tokens or 0, self._known // 2)
        room = self._known - max(answer, self._known // 5)
        size = estimate_input_tokens(request)
        if size <= room:
            return request
        history = self._ctx.journal.history
        older = choose(history, room // 4)
        # The estimate errs high, so where a summary would not help or cannot be had, just try.
        if older and size - _size(older) <= room:
            with contextlib.suppress(ProviderError):
                await self._compact(older, self._known, "near_window")
        return self._request()

    async def _compact_after_overflow(self, refused: Request, last_round: bool) -> bool:
        """Compact after a refusal. False where that cannot help."""
        history = self._ctx.journal.history
        size, everything = estimate_input_tokens(refused), choose(history, 0, spare_last=False)
        if not everything or (
            self._known and size - _size(everything) > _MOST_OVERESTIMATE * self._known
        ):
            return False
        window = max(min(size, self._known or size), _SMALLEST_WINDOW)
        while True:
            older = choose(history, window // 5) or choose(history, 0)
            try:
                await self._compact(
                    everything if last_round or not older else older, window, "context_overflow"
                )
            except ProviderError as error:
                window //= 2
                if not _overflowed(error) or window < _SMALLEST_WINDOW:
                    raise
            else:
                return True

    async def _compact(self, older: list[Line], window: int, kind: str) -> None:
        ctx, history = self._ctx, self._ctx.journal.history
        messages = [line.message for line in older]
        text = await summarize(ctx, self._target, history.summary, messages, window)
        gone = {line.position for line in older}
        kept = tuple(at for at, _ in history.lines if at is not None and at not in gone)
        await ctx.record(Summary(text, kept, len(older)))
        message = f"A summary now stands for {len(older)} earlier messages."
        ctx.emit(Compacted, kind=kind, message=message, messages=len(older))


def choose(history: History, allowance: int, *, spare_last: bool = True) -> list[Line]:
    """The lines to summarize, so that about `allowance` tokens of the latest others stay.

    Instructions and the question always stay, and calls go or stay with their results. With
    `spare_last`, so does the step whose results the model has yet to see.
    """
    question = history.question
    asked_at = (question and question.position) or 0
    steps = _steps(
        line
        for line in history.lines
        if line.position not in (None, asked_at) and line.message.role != "system"
    )

    def is_current(step: list[Line]) -> bool:
        return (step[0].position or 0) > asked_at

    cut = len(steps)
    while cut:
        allowance -= _size(steps[cut - 1])
        spared = spare_last and cut == len(steps) and is_current(steps[-1])
        if allowance < 0 and not spared:
            break
        cut -= 1
    # What stays of earlier turns must start with a user message, as some protocols require.
    while 0 < cut < len(steps) and not is_current(steps[cut]) and not _asks(steps[cut][0].message):
        cut += 1
    return [line for step in steps[:cut] for line in step]


def _steps(lines: Iterable[Line]) -> list[list[Line]]:
    steps: list[list[Line]] = []
    for line in lines:
        if line.message.role == "tool" and steps:
            steps[-1].append(line)
        else:
            steps.append([line])
    return steps


def _asks(message: Message) -> bool:
    return message.role == "user"


def _size(lines: Iterable[Line]) -> int:
    return estimate_input_tokens(Request(tuple(line.message for line in lines)))


def _causes(error: AtlasError) -> tuple[AtlasError, ...]:
    return error.errors if isinstance(error, AllModelsFailedError) else (error,)


def _overflowed(error: ProviderError) -> bool:
    return any(isinstance(cause, ContextOverflowError) for cause in _causes(error))
