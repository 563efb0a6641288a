"""Providers' keys that were typed into the dashboard, encrypted."""

from sqlalchemy import Connection, delete, select

from atlas_core.store import audit
from atlas_core.store.counters import read_counter, set_counter
from atlas_core.store.database import SECRET_KEY_COUNTER, Database
from atlas_core.store.statements import upsert
from atlas_core.store.tables.alerts import DESTINATIONS
from atlas_core.store.tables.core import PROVIDER_KEYS

_VERSION_COUNTER = "provider_keys"


class ProviderKeys:
    """Stores each key under its provider's name and address, so no new address receives it."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def set(self, provider: str, base_url: str, key: str, *, author: str) -> None:
        row = {"provider": provider, "base_url": base_url, "sealed": self._db.cipher.seal(key)}
        with self._db.write(SECRET_KEY_COUNTER) as connection:
            self._db.claim_key(connection)
            upsert(connection, PROVIDER_KEYS, row)
            _record_change(connection, author, "provider_key.set", provider, base_url)

    def delete(self, provider: str, *, author: str) -> None:
        """Remove the provider's keys, for every address that it has had."""
        with self._db.write(SECRET_KEY_COUNTER) as connection:
            own = PROVIDER_KEYS.c.provider == provider
            if connection.execute(delete(PROVIDER_KEYS).where(own)).rowcount:
                _record_change(connection, author, "provider_key.delete", provider)

    def forget_all(self, *, author: str) -> int:
        """Remove every key and stored destination, for another secret key. Returns how many."""
        with self._db.write(SECRET_KEY_COUNTER) as connection:
            removed = connection.execute(delete(PROVIDER_KEYS)).rowcount
            removed += connection.execute(delete(DESTINATIONS)).rowcount
            set_counter(connection, SECRET_KEY_COUNTER, 0)
            _record_change(connection, author, "provider_key.delete", "every provider")
        return removed

    def version(self) -> int:
        """Changes whenever a key does."""
        with self._db.read() as connection:
            return read_counter(connection, _VERSION_COUNTER)

    def load(self) -> dict[tuple[str, str], str]:
        """Keys by provider and address."""
        with self._db.read() as connection:
            rows = connection.execute(select(PROVIDER_KEYS)).all()
        return {(row.provider, row.base_url): self._db.cipher.unseal(row.sealed) for row in rows}


def _record_change(
    connection: Connection, author: str, action: str, subject: str, detail: str = ""
) -> None:
    set_counter(connection, _VERSION_COUNTER, read_counter(connection, _VERSION_COUNTER) + 1)
    audit.record(connection, author=author, action=action, subject=subject, detail=detail)
