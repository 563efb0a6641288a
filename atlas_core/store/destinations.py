"""The addresses for notices that were typed into the dashboard, encrypted."""

import time
from typing import NamedTuple

from sqlalchemy import delete, insert, select

from atlas_core.errors import SettingsError
from atlas_core.store import audit
from atlas_core.store.database import SECRET_KEY_COUNTER, Database
from atlas_core.store.tables.alerts import DESTINATIONS

MOST_DESTINATIONS = 20


class StoredAddress(NamedTuple):
    name: str
    address: str
    added: float


class StoredDestinations:
    def __init__(self, db: Database) -> None:
        self._db = db

    def load(self) -> list[StoredAddress]:
        """Oldest first."""
        with self._db.read() as connection:
            rows = connection.execute(select(DESTINATIONS).order_by(DESTINATIONS.c.added)).all()
        return [StoredAddress(r.name, self._db.cipher.unseal(r.sealed), r.added) for r in rows]

    def add(self, name: str, address: str, *, author: str) -> None:
        """Adding the same one again changes nothing. Raises `SettingsError` for any other clash."""
        cipher = self._db.cipher
        with self._db.write(SECRET_KEY_COUNTER) as connection:
            self._db.claim_key(connection)
            rows = connection.execute(select(DESTINATIONS))
            stored = {cipher.unseal(row.sealed): row.name for row in rows}
            if stored.get(address) == name:
                return
            if address in stored:
                raise SettingsError(f"That URL is already the destination {stored[address]}.")
            if name in stored.values():
                raise SettingsError(f"There is a destination named {name}. Choose another name.")
            if len(stored) >= MOST_DESTINATIONS:
                raise SettingsError(f"{MOST_DESTINATIONS} destinations is the most. Remove one.")
            row = {"name": name, "sealed": cipher.seal(address), "added": time.time()}
            connection.execute(insert(DESTINATIONS).values(row))
            audit.record(connection, author=author, action="alert_destination.add", subject=name)

    def remove(self, name: str, *, added: float, author: str) -> bool:
        """Whether it was still there. One that has taken its name since `added` stays."""
        own = (DESTINATIONS.c.name == name, DESTINATIONS.c.added == added)
        with self._db.write(SECRET_KEY_COUNTER) as connection:
            if not connection.execute(delete(DESTINATIONS).where(*own)).rowcount:
                return False
            audit.record(connection, author=author, action="alert_destination.remove", subject=name)
        return True
