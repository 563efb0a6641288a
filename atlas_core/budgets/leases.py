"""Renews this process's reservations, expires those of dead processes, and deletes old meters."""

import math

from atlas_core.resilience.clock import Clock
from atlas_core.store.meters import MeterStore, ReservationLease

#: Seconds between renewals of a process's reservations.
RENEWAL = 2.0
#: Seconds without renewal after which a reservation is overdue.
LEASE = 8.0
#: Seconds for which it must then stay unrenewed although the database takes writes. Longer than
#: `RENEWAL`, so that neither an outage nor a host's wrong clock gets a live call charged.
GRACE = 4.0
#: Seconds between sweeps for old meters.
SWEEP = 600.0
#: Seconds that a meter is kept after its period has ended or its run has last spent.
KEEP = 7 * 86400


class Leases:
    """Keeps this process's reservations alive. One that is not renewed is charged in full."""

    def __init__(self, store: MeterStore, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        self._renewed = self._swept = -math.inf
        #: Each overdue lease, with the time since which it has been seen unchanged.
        self._overdue: dict[ReservationLease, float] = {}

    def maintain(self) -> None:
        started = self._clock.monotonic()
        if started - self._renewed < RENEWAL:
            return
        # Cleared first, so that a database failure below restarts every grace period.
        earlier, self._overdue = self._overdue, {}
        leases = self._store.leases()
        now = self._clock.now()
        overdue = {
            lease: earlier.get(lease, started)
            for lease in leases
            # A renewal lies in the future once the system clock has stepped back.
            if lease.owner != self._store.owner and abs(now - lease.renewed) > LEASE
        }
        if overdue or any(lease.owner == self._store.owner for lease in leases):
            with self._store.locked(self._clock.now) as meters:
                meters.renew()
                if self._clock.monotonic() - started > RENEWAL:
                    overdue = {}  # Their owners may have been waiting for the same lock.
                for lease, since in overdue.items():
                    if started - since >= GRACE:
                        meters.expire(lease)
        self._overdue, self._renewed = overdue, started
        if started - self._swept >= SWEEP and not self._store.prune(before=now - KEEP):
            self._swept = started
