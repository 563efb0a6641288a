"""The breakers' states, as all processes share them."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import asdict

from sqlalchemy import delete, select, tuple_

from atlas_core.resilience.state import BreakerKey, BreakerState, Transition
from atlas_core.store.database import Database
from atlas_core.store.statements import upsert
from atlas_core.store.tables.core import BREAKERS

_ALL = select(BREAKERS)
_KEYS_A_STATEMENT = 400


class BreakerRows:
    """Reads and writes the shared states. A closed breaker with no failures has no row."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def load(self) -> dict[BreakerKey, BreakerState]:
        with self._db.read() as connection:
            rows = connection.execute(_ALL).all()
        return {BreakerKey(row.name, row.identity): BreakerState(**row.state) for row in rows}

    def update(self, key: BreakerKey, transition: Transition) -> BreakerState:
        """Apply `transition` to the shared state, atomically across processes."""
        own = (BREAKERS.c.name == key.name) & (BREAKERS.c.identity == key.identity)
        with self._db.write(f"breaker {key.name}") as connection:
            before = BreakerState(**connection.scalar(select(BREAKERS.c.state).where(own)) or {})
            after = transition(before)
            if after == BreakerState():
                connection.execute(delete(BREAKERS).where(own))
            elif after != before:
                upsert(connection, BREAKERS, {**key._asdict(), "state": asdict(after)})
        return after

    def remove(self, keys: Collection[BreakerKey]) -> None:
        """Forget these states, which closes their breakers."""
        listed = list(map(tuple, keys))
        with self._db.write() as connection:
            for start in range(0, len(listed), _KEYS_A_STATEMENT):
                some = listed[start : start + _KEYS_A_STATEMENT]
                connection.execute(delete(BREAKERS).where(tuple_(*BREAKERS.primary_key).in_(some)))

    def run(self, job: Callable[[], None], *, timeout: float) -> Awaitable[None]:
        """Run `job` on the database's executor."""
        return self._db.run(job, timeout=timeout)
