"""Reserve an attempt's worst case before it is sent, and settle what it used afterwards."""

import asyncio
import time
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from atlas_core.budgets import wording
from atlas_core.budgets.admission import Demand, Prices
from atlas_core.budgets.caps import Cap, to_nanos
from atlas_core.budgets.leases import Leases
from atlas_core.budgets.reservations import IfBlocked, Reservation, ReservationRequest
from atlas_core.budgets.writer import Answer, LedgerWriter, Settlement, stop_waiting, unavailable
from atlas_core.events import BudgetEvent, Event, Scope
from atlas_core.messages import Usage
from atlas_core.resilience.clock import Clock
from atlas_core.store.database import Database
from atlas_core.store.meters import MeterStore

__all__ = ["Ledger", "Reservation"]

#: Seconds that a call waits for a database that takes no transaction, before it is refused.
RESERVE_TIMEOUT = 5.0
#: Seconds that an answer waits for its settlement, which then goes on without it. The
#: reservation is committed already, so the spend is counted in either case.
SETTLE_TIMEOUT = 2.0


class Ledger:
    """One process's access to the budgets' meters, which all processes on a database share."""

    def __init__(self, db: Database, clock: Clock) -> None:
        store = MeterStore(db)
        self._db = db
        self._clock = clock
        self._writer = LedgerWriter(store, clock)
        self._leases = Leases(store, clock)
        self._awaited: dict[asyncio.Future[Any], ReservationRequest | None] = {}

    @property
    def is_busy(self) -> bool:
        """Whether a call is waiting for the database, and not merely for room under a cap."""
        return any(each is None or not each.waits_for for each in list(self._awaited.values()))

    async def reserve(
        self,
        caps: tuple[Cap, ...],
        *,
        scope: Scope,
        model: str,
        facts: Prices,
        input_tokens: int,
        output_limit: int | None,
        most_output: int,
        deadline: float,
        emit: Callable[[Event], object],
        beside: tuple[Reservation, ...] = (),
        if_blocked: IfBlocked = "wait",
    ) -> Reservation:
        """Take room under all caps or none, waiting while only other calls' reservations block it.

        `output_limit` is the caller's own. Without one, the reservation's is `most_output`,
        lowered to what is left. `deadline` is on the clock's `monotonic`, and `emit` gets the
        warnings and any wait. The reservations `beside` do not block this one. Raises
        `BudgetExceededError`, `UnpricedModelError` or `StorageError`.
        """
        demand = Demand.of(facts, input_tokens, output_limit, most_output)
        if not demand.priced:
            for cap in caps:
                if cap.needs_price:
                    raise wording.unpriced(cap, model)
        request = ReservationRequest(caps, scope, model, demand, emit, beside, if_blocked)
        loop = asyncio.get_running_loop()
        answer: Answer = loop.create_future()
        asked, began = time.monotonic(), self._clock.monotonic()
        timer: asyncio.TimerHandle

        def check_timeouts() -> None:
            nonlocal timer
            left = deadline - self._clock.monotonic()
            stalled_for = time.monotonic() - max(
                asked, self._writer.last_commit, self._db.last_commit
            )
            if answer.done():
                return
            if left <= 0 and request.waits_for:
                need, cap = request.waits_for
                answer.set_exception(wording.fully_reserved(cap, need, self._clock.now()))
            elif stalled_for >= RESERVE_TIMEOUT:
                answer.set_exception(unavailable())
            else:
                timer = loop.call_later(_next_check(left), check_timeouts)

        timer = loop.call_later(_next_check(deadline - self._clock.monotonic()), check_timeouts)
        self._awaited[answer] = request
        self._writer.reserve(request, answer)
        try:
            try:
                return await answer
            finally:
                self._report(request, began)
        except BaseException:
            if answer.done() and not answer.cancelled() and not answer.exception():
                self._writer.settle(Settlement(answer.result()))
            raise
        finally:
            del self._awaited[answer]
            timer.cancel()

    def _report(self, request: ReservationRequest, began: float) -> None:
        if request.waits_for:
            need, cap = request.waits_for
            request.emit(
                BudgetEvent(
                    time=self._clock.now(),
                    scope=request.scope,
                    kind="waited",
                    message=wording.waited(cap, need),
                    duration=self._clock.monotonic() - began,
                    budget=cap.name,
                    holder=cap.holder,
                )
            )
        for warning in request.warnings:
            request.emit(warning)

    async def settle(self, reservation: Reservation, usage: Usage, cost: Decimal | None) -> None:
        """Charge what the attempt used, and free the rest. A cost of None charges all reserved.

        Neither cancellation nor a fault of the database loses the charge, and no fault is raised.
        """
        nanos = reservation.need.nanos if cost is None else to_nanos(cost)
        loop = asyncio.get_running_loop()
        tried: asyncio.Future[None] = loop.create_future()
        tokens = usage.total_tokens
        self._writer.settle(Settlement(reservation, nanos, tokens, tried, usage.estimated))
        timer = loop.call_later(SETTLE_TIMEOUT, stop_waiting, tried)
        self._awaited[tried] = None
        try:
            await tried
        finally:
            del self._awaited[tried]
            timer.cancel()

    def maintain(self) -> None:
        """Renew this process's reservations, charge dead processes' and drop old meters.

        Blocking, and to be called about twice a second. Raises `StorageError`.
        """
        self._leases.maintain()

    def close(self) -> None:
        """Write out the settlements that are still on their way. Blocking."""
        self._writer.close()


def _next_check(until_deadline: float) -> float:
    return min(0.5, max(0.02, until_deadline))
