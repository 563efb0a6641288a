"""A process's rate and concurrency limits, and the fair queue of the calls that wait for them."""

import asyncio
import math
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from atlas_core.events import Scope
from atlas_core.resilience import quotas
from atlas_core.resilience.clock import Clock
from atlas_core.resilience.limit import WINDOW_SECONDS, Limit, LimitUse, Metric
from atlas_core.resilience.quotas import QuotaClaim, SharedClaims

#: "pending" says that the room is there, but is still another process's.
Room = Literal["free", "pending", "full"]
#: Within this long, other processes have made room that is pending.
PENDING_SECONDS = 1.5

_TICK_SECONDS = 0.1
# A holder with more calls than this in the queue is a batch, and is let through at an even pace.
_BATCH = 2
_FORGOTTEN_SECONDS = 600.0


@dataclass(slots=True)
class Permit:
    """What one attempt has taken of its model's limits."""

    uses: list[LimitUse]


@dataclass(eq=False, slots=True)
class Ticket:
    """A call's place in the queue."""

    scope: Scope
    #: The first of the models that it waits for, and the monotonic time since which it has waited.
    model: str
    since: float
    #: For each model that would do, its limits and the attempt's tokens there.
    options: Sequence[tuple[Sequence[Limit], int]]
    #: Called, in any thread, once `granted` is set.
    wake: Callable[[], object]
    #: The index of the option that has room, and the permit for it.
    granted: tuple[int, Permit] | None = None
    #: What it added to each limit's backlog. A limit's value may change while it waits.
    needs: dict[Limit, int] = field(default_factory=dict)


class Limiter:
    """With `shared`, someone must call `sync` about twice a second. Any thread may use it."""

    def __init__(self, clock: Clock, shared: SharedClaims | None = None) -> None:
        self._clock = clock
        self._shared = shared
        self._process = os.urandom(8).hex()
        self._limits: dict[tuple[str, Metric], Limit] = {}
        self._claims: dict[str, QuotaClaim] = {}
        self._synced = -math.inf
        #: By gateway key, then by user and models. Whoever was served last is last in each.
        self._queue: dict[str | None, dict[object, deque[Ticket]]] = {}
        self._ticking: asyncio.Task[None] | None = None
        self._lock = threading.RLock()

    def limit(self, subject: str, metric: Metric, value: int) -> Limit:
        """The limit of that name, set to `value`. One that nobody asks for is soon forgotten."""
        with self._lock:
            limit = self._limits.get((subject, metric))
            if limit is None:
                limit = self._limits[subject, metric] = Limit(subject, metric, value, 0)
            limit.value, limit.last_asked, limit.removed = value, self._clock.monotonic(), False
            limit.quota = min(limit.quota, value) if self._shared else value
            return limit

    def room(self, limits: Sequence[Limit], tokens: int, scope: Scope) -> tuple[Room, Limit | None]:
        """Whether an attempt may start now and, if not, a limit that stops it."""
        now, holder = self._clock.monotonic(), _holder(scope)
        found: tuple[Room, Limit | None] = ("free", None)
        with self._lock:
            for limit in limits:
                need, room = limit.need(tokens), limit.room(now, holder)
                if need <= room and not limit.queued[holder]:
                    continue
                self._note_refusal(limit, need)
                unused = limit.value - limit.used_elsewhere - limit.quota
                in_touch = self._shared and now - self._synced < 2 * PENDING_SECONDS
                if not (in_touch and room < need <= room + unused - limit.backlog):
                    return "full", limit
                found = ("pending", limit)
        return found

    def take(self, limits: Sequence[Limit], tokens: int, scope: Scope) -> Permit:
        now, holder = self._clock.monotonic(), _holder(scope)
        with self._lock:
            return Permit([limit.take(now, limit.need(tokens), holder) for limit in limits])

    def release(self, permit: Permit, *, tokens: int | None, sent: bool = True) -> None:
        """The attempt has ended, having used `tokens` if that is known. A repeat does nothing."""
        with self._lock:
            uses, permit.uses = permit.uses, []
            for use in uses:
                if not (sent and use.limit.is_rate):
                    use.limit.give_back(use)
                elif use.limit.metric == "tpm" and tokens is not None:
                    use.limit.correct(use, tokens)
            if uses and self._queue:
                self._dispatch()

    def enqueue(self, ticket: Ticket) -> None:
        """Queue a call, on its own loop. `cancel` must follow."""
        with self._lock:
            for limits, tokens in ticket.options:
                ticket.needs |= {limit: limit.need(tokens) for limit in limits}
            queues = self._queue.setdefault(ticket.scope.key, {})
            queues.setdefault(_queue_key(ticket), deque()).append(ticket)
            self._count(ticket, 1)
            task = self._ticking
            if task is None or task.done() or not task.get_loop().is_running():
                self._ticking = asyncio.create_task(self._tick())

    def cancel(self, ticket: Ticket) -> None:
        """Take a call out of the queue, if it is still there."""
        with self._lock:
            if ticket.granted is None:
                self._remove(ticket)
            if not self._queue and (task := self._ticking):
                self._ticking = None
                if not task.get_loop().is_closed():
                    task.get_loop().call_soon_threadsafe(task.cancel)

    def tickets(self) -> list[Ticket]:
        """Every call in the queue."""
        with self._lock:
            queues = (queue for by_user in self._queue.values() for queue in by_user.values())
            return [ticket for queue in queues for ticket in queue]

    def sync(self, *, closing: bool = False) -> None:
        """Bring this process's quotas up to date. Blocking. Raises `StorageError`."""
        now = self._clock.monotonic()
        with self._lock:
            for key, limit in list(self._limits.items()):
                limit.room(now)
                if not limit.used and now - limit.last_asked > _FORGOTTEN_SECONDS:
                    del self._limits[key]
                    self._claims.pop(limit.name, None)
            limits = {limit.name: limit for limit in self._limits.values()}
        if self._shared and limits:
            renewed: dict[str, tuple[QuotaClaim, int]] = {}

            def renew(found: dict[str, list[QuotaClaim]]) -> dict[str, QuotaClaim]:
                renewed.clear()
                for name, limit in limits.items():
                    claim, quota = self._renew(limit, found.get(name, []), closing)
                    if self._is_news(name, claim):
                        renewed[name] = claim, quota
                return {name: claim for name, (claim, _) in renewed.items()}

            # Most rounds change nothing, and need no write.
            if renew(self._shared.load(limits)):
                self._shared.update(limits, renew, now=self._clock.now())
            with self._lock:
                for name, limit in limits.items():
                    limit.refused = 0
                    if name in renewed:
                        self._claims[name], limit.quota = renewed[name]
                self._dispatch()
        self._synced = self._clock.monotonic()

    def _renew(
        self, limit: Limit, found: list[QuotaClaim], closing: bool
    ) -> tuple[QuotaClaim, int]:
        """The claim to store, and the quota that applies once it is stored."""
        others = [claim for claim in found if claim.process != self._process]
        now = self._clock.now()
        with self._lock:
            wanted = min(limit.value, max(limit.backlog, limit.refused))
            since = limit.waiting_since if wanted else None
            need = limit.next_need if wanted else 0
            own = QuotaClaim(self._process, now, 0, limit.used, wanted, need, since, closing)
            is_new = limit.name not in self._claims
            quota = quotas.allot(limit.value, own, others, is_rate=limit.is_rate, is_new=is_new)
            # What it gives up must be out of use before another process can see that.
            limit.quota = min(limit.quota, quota)
            limit.used_elsewhere = quotas.used_by(others, now, is_rate=limit.is_rate)
        return replace(own, quota=quota), quota

    def _is_news(self, name: str, claim: QuotaClaim) -> bool:
        last = self._claims.get(name)
        if last is None or abs(claim.renewed - last.renewed) >= quotas.RENEWAL_SECONDS:
            return True
        return replace(claim, renewed=last.renewed) != last

    def _note_refusal(self, limit: Limit, need: int) -> None:
        limit.refused, limit.next_need = limit.refused + need, need
        limit.waiting_since = limit.waiting_since or self._clock.now()

    async def _tick(self) -> None:
        """Rates make room as time passes. A concurrency limit does so when an attempt ends."""
        while self._queue:
            if any(limit.is_rate and limit.backlog for limit in list(self._limits.values())):
                await self._clock.sleep(_TICK_SECONDS)
            else:
                await asyncio.sleep(_TICK_SECONDS)
            with self._lock:
                self._dispatch()

    def _dispatch(self) -> None:
        """Grant what there is room for: to keys in turn, and within a key to its users in turn."""
        while self._grant_next():
            pass

    def _grant_next(self) -> bool:
        now = self._clock.monotonic()
        # A call whose turn it is must not lose its room to smaller ones behind it.
        awaited: set[Limit] = set()
        for key, queues in self._queue.items():
            for queue_key, tickets in queues.items():
                ticket = tickets[0]
                for index, (limits, tokens) in enumerate(ticket.options):
                    if self._fits(limits, tokens, _holder(ticket.scope), now, awaited):
                        queues[queue_key] = queues.pop(queue_key)
                        self._queue[key] = self._queue.pop(key)
                        self._grant(ticket, index, now)
                        return True
        return False

    def _fits(
        self, limits: Sequence[Limit], tokens: int, holder: str, now: float, awaited: set[Limit]
    ) -> bool:
        for limit in limits:
            need, room = limit.need(tokens), limit.room(now)
            if need > room or limit in awaited:
                if limit not in awaited:
                    self._note_refusal(limit, need)
                awaited.add(limit)
                return False
            # The reserve is not kept from a queue that it would empty.
            if limit.is_rate and limit.backlog > room:
                paced = limit.queued[holder] > _BATCH and limit.paced_until > now
                if paced or need > limit.room(now, holder):
                    return False
        return True

    def _grant(self, ticket: Ticket, index: int, now: float) -> None:
        self._remove(ticket)
        limits, tokens = ticket.options[index]
        for limit in limits:
            turn = WINDOW_SECONDS * limit.need(tokens) / max(1, limit.quota)
            limit.paced_until = max(limit.paced_until, now - 2 * _TICK_SECONDS) + turn
        ticket.granted = index, self.take(limits, tokens, ticket.scope)
        ticket.wake()

    def _remove(self, ticket: Ticket) -> None:
        key, queue_key = ticket.scope.key, _queue_key(ticket)
        self._queue[key][queue_key].remove(ticket)
        if not self._queue[key][queue_key]:
            del self._queue[key][queue_key]
        if not self._queue[key]:
            del self._queue[key]
        self._count(ticket, -1)

    def _count(self, ticket: Ticket, sign: int) -> None:
        holder = _holder(ticket.scope)
        for limit, need in ticket.needs.items():
            limit.backlog += sign * need
            limit.queued[holder] += sign
            if not limit.queued[holder]:
                del limit.queued[holder]


def _holder(scope: Scope) -> str:
    return f"key {scope.key}" if scope.key else f"user {scope.user}"


def _queue_key(ticket: Ticket) -> object:
    """Calls of one user for the same models are served in the order in which they came."""
    return ticket.scope.user, frozenset(ticket.needs)
