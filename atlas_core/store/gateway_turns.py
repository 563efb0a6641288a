"""Sealed reasoning state that waits for a gateway client's next request."""

from collections.abc import Sequence

from sqlalchemy import delete, insert, select

from atlas_core.store.database import Database
from atlas_core.store.tables.gateway import GATEWAY_TURNS

_BATCH = 500


class GatewayTurns:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, digest: str, sealed: str, now: float) -> None:
        with self._db.write() as connection:
            connection.execute(insert(GATEWAY_TURNS).values(digest=digest, sealed=sealed, time=now))

    def find(self, digests: Sequence[str]) -> dict[str, str]:
        query = select(GATEWAY_TURNS).where(GATEWAY_TURNS.c.digest.in_(digests))
        with self._db.read() as connection:
            return {row.digest: row.sealed for row in connection.execute(query)}

    def prune(self, before: float) -> None:
        old = select(GATEWAY_TURNS.c.digest).where(GATEWAY_TURNS.c.time < before).limit(_BATCH)
        removed = _BATCH
        while removed == _BATCH:
            with self._db.write("gateway_turns") as connection:
                batch = delete(GATEWAY_TURNS).where(GATEWAY_TURNS.c.digest.in_(old))
                removed = connection.execute(batch).rowcount
