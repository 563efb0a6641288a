"""Lets one process among many do a job."""

import secrets

from sqlalchemy import Connection, delete, select

from atlas_core.store.database import Database
from atlas_core.store.statements import upsert
from atlas_core.store.tables.core import LEASES

# Seconds by which hosts' clocks may differ. A lease that ends later than that can explain was taken
# before the system clock stepped back, and counts as over.
_CLOCK_SKEW = 30.0


class Lease:
    """A lock across processes. It expires `seconds` after its holder last acquired it."""

    def __init__(self, db: Database, name: str, *, seconds: float) -> None:
        self._db = db
        self._name = name
        self._seconds = seconds
        self._holder = secrets.token_hex(8)

    def acquire(self, now: float) -> bool:
        """Take or renew the lease; False while another holds it."""
        # Reading first keeps those who wait for it from queueing for the write lock.
        with self._db.read() as connection:
            if self._held_by_another(connection, now):
                return False
        with self._db.write(f"lease {self._name}") as connection:
            if self._held_by_another(connection, now):
                return False
            row = {"name": self._name, "holder": self._holder, "until": now + self._seconds}
            upsert(connection, LEASES, row)
        return True

    def release(self) -> None:
        own = (LEASES.c.name == self._name) & (LEASES.c.holder == self._holder)
        with self._db.write() as connection:
            connection.execute(delete(LEASES).where(own))

    def _held_by_another(self, connection: Connection, now: float) -> bool:
        latest = now + self._seconds + _CLOCK_SKEW
        current = select(LEASES.c.holder).where(
            LEASES.c.name == self._name, LEASES.c.until > now, LEASES.c.until <= latest
        )
        return connection.scalar(current) not in (None, self._holder)
