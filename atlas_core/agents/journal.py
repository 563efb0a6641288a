"""Writes a run to its conversation, under a lease. Each entry is committed before it is used."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from atlas_core.agents.history import History
from atlas_core.agents.masking import masked
from atlas_core.agents.tools import UNKNOWN_OUTCOME
from atlas_core.errors import ConversationBusyError, StorageError
from atlas_core.messages import Message, Part, ToolCall
from atlas_core.records.conversations import (
    Conversation,
    Ending,
    Entry,
    Item,
    MessageEntry,
    Outcome,
)
from atlas_core.store.conversations import LEASE, Conversations
from atlas_core.store.database import Database

NOT_RUN = "Not run: the run ended before this call's turn. It had no effect."
_LONGEST_POLL = 0.5


def result_of(
    call: ToolCall, parts: Iterable[Part | str], outcome: Outcome, duration: float | None = None
) -> MessageEntry:
    """The entry that holds a call's result."""
    message = Message(
        "tool", parts=parts, tool_call_id=call.id, tool_name=call.name, is_error=outcome != "ok"
    )
    return MessageEntry(message, outcome, duration)


async def _to_the_end(db: Database, work: Callable[[], None]) -> None:
    """Do blocking work in a thread. A cancellation waits for it, so that writes stay in order."""
    done = db.executor.submit(work)
    cancelled = None
    while not done.done():
        try:
            await asyncio.wait([done])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled from done.exception()
    done.result()


class Journal:
    """A run's history and its writes. Until `open` is called, it is kept only in memory."""

    def __init__(
        self, store: Conversations, run_id: str, secrets: Callable[[], Collection[str]]
    ) -> None:
        self.history = History()
        self._store = store
        self._run_id = run_id
        self._secrets = secrets
        self._length = 0
        #: By id, what is known of the calls that have started and have no stored result.
        self._started: dict[str | None, MessageEntry] = {}
        self._held: Conversation | None = None
        self._renewal: asyncio.Task[None] | None = None

    @property
    def is_saved(self) -> bool:
        """Whether the run has a stored conversation."""
        return self._held is not None

    async def open(
        self,
        owner: str | None,
        name: str,
        *,
        agent: str,
        prompt: tuple[Message, ...],
        timeout: float,
    ) -> None:
        """Lock the conversation, waiting up to `timeout` seconds for another run to release it."""

        asked = next((message.text for message in prompt if message.role == "user"), "")
        # With no title, a missing conversation is not created.
        title = masked(asked, self._secrets()) if prompt else None

        def claim() -> None:
            self._held = self._store.claim(owner, name, self._run_id, agent=agent, title=title)
            if self._held:
                self._load(self._held)

        give_up, pause = time.monotonic() + timeout, 0.02
        await _to_the_end(self._store.db, claim)
        while self._held is None:
            if time.monotonic() >= give_up:
                raise ConversationBusyError(
                    "Another answer is being written in this conversation. "
                    "Wait for it to end, then try again."
                )
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_POLL)
            await _to_the_end(self._store.db, claim)
        self._renewal = asyncio.create_task(self._renew(self._held))

    async def add(self, *items: Item) -> None:
        if self._held:
            await _to_the_end(self._store.db, lambda: self._write(self._run_id, items))
        else:
            self._write(self._run_id, items)

    def if_interrupted(self, result: MessageEntry) -> None:
        """Note the result to store for a call that has started, should the run end before it."""
        self._started[result.message.tool_call_id] = result

    async def close(self, *items: Item) -> None:
        """Add the run's last items, and release the conversation."""
        if self._renewal:
            self._renewal.cancel()
        if self._held:
            last = (*self._closing_results(), *items)
            await _to_the_end(self._store.db, lambda: self._write(self._run_id, last, leave=True))

    def _load(self, found: Conversation) -> None:
        for entry in self._store.entries(found, found.context_from):
            self.history.apply(entry.position, entry.item)
        self._length = found.length
        if found.run_id:
            # Its process died. Calls start in order, and none while one waits for approval.
            open_calls = self.history.open_calls
            together = [call for call in open_calls if call.id in self.history.started_together]
            for call in together or (open_calls[:1] if found.approval is None else ()):
                self.if_interrupted(result_of(call, [UNKNOWN_OUTCOME], "unknown_outcome"))
            self._write(found.run_id, (*self._closing_results(), Ending("interrupted")))

    def _closing_results(self) -> list[MessageEntry]:
        """A result for each call that has none, since every protocol requires one."""
        return [
            self._started.get(call.id) or result_of(call, [NOT_RUN], "not_run")
            for call in self.history.open_calls
        ]

    def _write(self, run_id: str, items: tuple[Item, ...], *, leave: bool = False) -> None:
        entries = [
            Entry(position, run_id, item)
            for position, item in enumerate(masked(items, self._secrets()), self._length + 1)
        ]
        if self._held:
            stored = [*map(_without_reasoning, entries)] if self.history.has_unsaved else entries
            self._store.append(self._held, self._run_id, stored, leave=leave)
        if leave:
            self._held = None
        self._length += len(entries)
        for entry in entries:
            if isinstance(entry.item, MessageEntry):
                self._started.pop(entry.item.message.tool_call_id, None)
            self.history.apply(entry.position, entry.item)

    async def _renew(self, held: Conversation) -> None:
        while True:
            await asyncio.sleep(LEASE / 5)
            # The lease outlasts a few misses, and the next write says whether it was lost.
            with contextlib.suppress(StorageError, ConversationBusyError):
                await self._store.db.run(self._store.renew, held, self._run_id)


def _without_reasoning(entry: Entry) -> Entry:
    """The answer without its reasoning, which is invalid once a rejected answer is left out."""
    if isinstance(entry.item, MessageEntry):
        message = entry.item.message.without_state()
        return replace(entry, item=replace(entry.item, message=message))
    return entry
