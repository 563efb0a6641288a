"""Reserving and settling, as done inside one transaction on the meters."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from atlas_core.budgets import flags, wording
from atlas_core.budgets.admission import Demand, Need, affordable, blocking, fits, refusing
from atlas_core.budgets.caps import WARNING_PERCENT, Cap, is_scripted
from atlas_core.budgets.periods import PeriodBounds
from atlas_core.errors import BudgetExceededError
from atlas_core.events import BudgetEvent, Event, Scope, new_id
from atlas_core.store.meters import Meter, MeterKey, Meters

#: What a request does if only others' reservations leave it no room. A "pass" reserves nothing.
IfBlocked = Literal["wait", "refuse", "pass"]


@dataclass(slots=True)
class ReservationRequest:
    """An attempt that asks for room under its caps."""

    caps: tuple[Cap, ...]
    scope: Scope
    model: str
    demand: Demand
    emit: Callable[[Event], object]
    #: Reservations that do not block it.
    beside: tuple["Reservation", ...] = ()
    if_blocked: IfBlocked = "wait"
    #: What it asked for when it last had to wait, and the cap that made it.
    waits_for: tuple[Need, Cap] | None = None
    #: The warnings that must come before its refusal.
    warnings: tuple[BudgetEvent, ...] = ()


@dataclass(frozen=True, slots=True)
class Reservation:
    """Room for one attempt. It must be settled, however the attempt ends."""

    id: str
    need: Need
    request: ReservationRequest = field(repr=False)
    #: The meter of each of the request's caps. A call belongs to the period in which it starts.
    keys: tuple[MeterKey, ...] = field(repr=False)

    @property
    def output_limit(self) -> int:
        """The output limit that the request must carry."""
        return self.need.output_tokens


def admit(
    meters: Meters, request: ReservationRequest, now: float
) -> Reservation | BudgetExceededError | None:
    """Reserve or refuse. None means that the request must wait for calls in flight."""
    sandbox = is_scripted(request.scope, request.model)
    keys = tuple(cap.meter(now, sandbox=sandbox) for cap in request.caps)
    read = [
        (cap, meters.get(key) or _start(meters, cap, sandbox))
        for cap, key in zip(request.caps, keys, strict=True)
    ]
    enforced = [(cap, meter) for cap, meter in read if cap.enforced]
    demand = request.demand
    # Computing a lowered limit is slow, so a request that still has to wait keeps its last one.
    if request.waits_for and _must_wait(request, request.waits_for[0], enforced):
        return None
    need = affordable(demand, enforced)
    if need is None:
        return _refuse(request, enforced, now)
    if request.if_blocked != "pass" and (cap := blocking(_beyond(request, need), enforced)):
        if request.if_blocked == "refuse":
            return wording.fully_reserved(cap, need, now)
        if request.waits_for is None:
            flags.note_wait(next(meter for each, meter in enforced if each is cap), need, now)
        request.waits_for = need, cap
        return None
    for cap, meter in enforced:
        if meter.flags and not cap.reached(meter.nanos, meter.tokens, WARNING_PERCENT):
            meter.clear_flag(cap.flag("spent"))
    reservation = Reservation(new_id(), need, request, keys)
    # What waits for nobody holds nobody up: a silent probe must not block a backup's answer.
    held = Need(0, 0, 0) if request.if_blocked == "pass" else need
    meters.hold(reservation.id, set(keys), held.nanos, held.tokens)
    return reservation


def charge(
    meters: Meters, reservation: Reservation, nanos: int, tokens: int, *, estimated: bool
) -> list[BudgetEvent]:
    """Replace the reservation with what was used, and return the warnings that are due."""
    meters.settle(reservation.id, set(reservation.keys), nanos, tokens)
    request, now = reservation.request, meters.now
    if estimated:
        for charged in filter(None, map(meters.get, set(reservation.keys))):
            flags.note_estimate(charged, nanos, tokens)
    least, warnings = request.demand.at(request.demand.least_output), []
    for cap, key in zip(request.caps, reservation.keys, strict=True):
        if not (tokens or nanos) or 0 < key.ends <= now or not (meter := meters.get(key)):
            continue
        if not _runs_low(cap, meter, least, nanos, tokens):
            meter.clear_flag(cap.flag("low"))
            continue
        meter.set_flag(cap.flag("low"))
        if meter.set_flag(cap.flag("warned")):
            warnings.append(_warning(request, cap, meter, now))
    return warnings


def previous_period_metered(meters: Meters, key: MeterKey, window: PeriodBounds | None) -> bool:
    """Whether the period before `window` was metered too."""
    return window is not None and meters.get(key._replace(ends=window.starts)) is not None


def _start(meters: Meters, cap: Cap, sandbox: bool) -> Meter:
    """A new meter. For a budget that came in mid-period, it begins at what the log has."""
    meter = meters.start(cap.meter(meters.now, sandbox=sandbox))
    # Where the last period was metered too, the log adds only calls that were charged to it.
    if not previous_period_metered(meters, meter.key, cap.window(meters.now)):
        meter.add(*cap.logged(meters.connection, meters.now, sandbox=sandbox))
    return meter


def _must_wait(request: ReservationRequest, need: Need, meters: list[tuple[Cap, Meter]]) -> bool:
    return blocking(_beyond(request, need), meters) is not None and not refusing(need, meters)


def _beyond(request: ReservationRequest, need: Need) -> Need:
    """What it needs on top of the reservations that it shares."""
    for shared in request.beside:
        nanos, tokens = need.nanos - shared.need.nanos, need.tokens - shared.need.tokens
        need = need._replace(nanos=nanos, tokens=tokens)
    return need


def _runs_low(cap: Cap, meter: Meter, least: Need, nanos: int, tokens: int) -> bool:
    """Whether 80% is used, or the budget would refuse calls after one more charge of this size.

    A call needs room for its worst case, so a small cap refuses well before 80% is used.
    """
    if cap.reached(meter.nanos, meter.tokens, WARNING_PERCENT):
        return True
    # A run that has a single call, as most do, is not running low because that call was large.
    is_first = cap.budget.per == "run" and meter.tokens == tokens
    return not is_first and not fits(least, cap, meter.nanos + nanos, meter.tokens + tokens)


def _warning(request: ReservationRequest, cap: Cap, meter: Meter, now: float) -> BudgetEvent:
    return BudgetEvent(
        time=now,
        scope=request.scope,
        kind="warning",
        model=request.model,
        message=wording.warning(cap, meter),
        budget=cap.name,
        holder=cap.holder,
    )


def _refuse(
    request: ReservationRequest, meters: list[tuple[Cap, Meter]], now: float
) -> BudgetExceededError:
    least = request.demand.at(request.demand.least_output)
    full = refusing(least, meters)
    for cap, meter in full:
        if fits(least, cap):
            meter.set_flag(cap.flag("spent"))
            # A call that is far larger than those before it finds no warning ahead of it.
            if cap.flag("warned") not in meter.flags and not flags.refused_need(meter):
                request.warnings += (_warning(request, cap, meter, now),)
            flags.note_refusal(meter, least)
    # Report a budget that has `when_spent` first; otherwise the one that resets last.
    cap, meter = max(
        full,
        key=lambda pair: (pair[0].budget.when_spent is not None, pair[1].key.ends or float("inf")),
    )
    return wording.refusal(cap, meter, least, now)
