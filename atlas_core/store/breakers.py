"""The breakers' states, as all processes share them."""

from dataclasses import asdict

from sqlalchemy import delete, select

from atlas_core.resilience.state import BreakerKey, BreakerState, Transition
from atlas_core.store.database import Database
from atlas_core.store.statements import upsert
from atlas_core.store.tables.core import BREAKERS

_ALL = select(BREAKERS)


class BreakerRows:
    """A breaker that is closed, with nothing counted against it, has no row."""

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
