"""Providers and models that an operator has taken out of use."""

from dataclasses import asdict

from sqlalchemy import bindparam, delete, select

from atlas_core.records.operations import Drain
from atlas_core.store.database import Database
from atlas_core.store.statements import upsert
from atlas_core.store.tables.core import DRAINS

_ACTIVE = select(DRAINS).where(DRAINS.c.until.is_(None) | (DRAINS.c.until > bindparam("now")))


class Drains:
    def __init__(self, db: Database) -> None:
        self._db = db

    def set(self, name: str, *, reason: str, until: float | None, author: str) -> None:
        with self._db.write() as connection:
            upsert(connection, DRAINS, asdict(Drain(name, reason, until, author)))

    def lift(self, name: str) -> bool:
        """False where there was no such drain."""
        with self._db.write() as connection:
            return bool(connection.execute(delete(DRAINS).where(DRAINS.c.name == name)).rowcount)

    def active(self, now: float) -> dict[str, Drain]:
        with self._db.read() as connection:
            rows = connection.execute(_ACTIVE, {"now": now}).mappings()
            return {row["name"]: Drain(**row) for row in rows}
