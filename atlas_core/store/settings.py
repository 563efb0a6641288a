"""The settings' numbered revisions."""

import time
from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, Select, func, insert, select

from atlas_core.errors import SettingsConflictError, SettingsError
from atlas_core.records.operations import Revision
from atlas_core.settings import Settings, difference
from atlas_core.store import audit
from atlas_core.store.database import Database
from atlas_core.store.tables.core import REVISIONS

_LATEST = select(func.coalesce(func.max(REVISIONS.c.number), 0))


class SettingsHistory:
    def __init__(self, db: Database) -> None:
        self._db = db

    def latest_number(self) -> int:
        """0 before the first save."""
        with self._db.read() as connection:
            return int(connection.scalar(_LATEST) or 0)

    def get(self, number: int) -> Revision:
        found = self._read(select(REVISIONS).where(REVISIONS.c.number == number))
        if not found:
            raise SettingsError(f"There is no revision {number} of the settings.")
        return found[0]

    def recent(self, limit: int = 50) -> list[Revision]:
        """Newest first."""
        return self._read(select(REVISIONS).order_by(REVISIONS.c.number.desc()).limit(limit))

    def between(self, since: float, until: float) -> list[Revision]:
        """Those saved in a span, oldest first."""
        within = select(REVISIONS).where(REVISIONS.c.time >= since, REVISIONS.c.time < until)
        return self._read(within.order_by(REVISIONS.c.number))

    def noted_after(self, number: int, words: str) -> list[Revision]:
        """The later revisions whose note holds `words`, oldest first."""
        noted = select(REVISIONS).where(REVISIONS.c.note.contains(words, autoescape=True))
        return self._read(noted.where(REVISIONS.c.number > number).order_by(REVISIONS.c.number))

    def in_force_at(self, moment: float) -> Revision | None:
        earlier = select(REVISIONS).where(REVISIONS.c.time <= moment)
        return next(iter(self._read(earlier.order_by(REVISIONS.c.number.desc()).limit(1))), None)

    def save(
        self,
        settings: Settings,
        *,
        author: str,
        base: int | None,
        note: str = "",
        also: Callable[[Connection], object] | None = None,
    ) -> Revision:
        """`base` is the revision that was edited; with None, any is overwritten.

        `also` makes further changes in the same transaction.
        """
        with self._db.write("settings") as connection:
            latest = int(connection.scalar(_LATEST) or 0)
            if base is not None and base != latest:
                raise SettingsConflictError(
                    f"Someone else saved revision {latest} while you were editing. "
                    "Nothing was saved; reload the settings and make your change again."
                )
            revision = Revision(latest + 1, time.time(), author, note, settings)
            connection.execute(
                insert(REVISIONS).values(
                    number=revision.number,
                    time=revision.time,
                    author=author,
                    note=note,
                    settings=settings.to_dict(),
                )
            )
            if also:
                also(connection)
            audit.record(
                connection,
                author=author,
                action="settings.save",
                subject=f"revision {revision.number}",
                detail=_changed_keys(connection, latest, settings),
            )
        return revision

    def _read(self, query: Select[*tuple[Any, ...]]) -> list[Revision]:
        with self._db.read() as connection:
            rows = connection.execute(query).all()
        return [
            Revision(row.number, row.time, row.author, row.note, Settings.from_saved(row.settings))
            for row in rows
        ]


def _changed_keys(connection: Connection, number: int, settings: Settings) -> str:
    saved = connection.scalar(select(REVISIONS.c.settings).where(REVISIONS.c.number == number))
    return ", ".join(
        change.key for change in difference(Settings.from_saved(saved or {}), settings)
    )
