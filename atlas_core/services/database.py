"""Commands' work on the database itself. It starts no engine, which would write to it."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from atlas_core.access import Role
from atlas_core.budgets import spend
from atlas_core.engine.starter import starter_settings
from atlas_core.errors import StorageError
from atlas_core.records.log_export import ExportFormat, export
from atlas_core.records.log_filter import LogFilter
from atlas_core.services.base import CurrentViewer, Service, requires
from atlas_core.settings import Settings
from atlas_core.store import transfer
from atlas_core.store.cipher import WrongSecretKeyError
from atlas_core.store.database import Database
from atlas_core.store.keys import ProviderKeys
from atlas_core.store.location import Location
from atlas_core.store.log.rows import scan
from atlas_core.store.settings import SettingsHistory


class CopyResult(NamedTuple):
    """How many rows were copied. The databases' names hold no password."""

    rows: int
    source: str
    target: str


class DatabaseService(Service):
    """For admins, on the database that the environment names. Methods raise StorageError."""

    def __init__(self, viewer: CurrentViewer) -> None:
        super().__init__(viewer)
        self._location = Location.from_env()

    @requires(Role.ADMIN)
    def back_up(self, file: Path) -> None:
        """Copy the SQLite database to a new file, while other processes go on writing."""
        transfer.back_up(self._location, file)

    @requires(Role.ADMIN)
    def copy(self, *, source: str | None, target: str | None) -> CopyResult:
        """Copy everything to an empty database: by default from SQLite to ATLAS_DATABASE_URL."""
        here = self._location
        target = target or here.url
        if target is None:
            raise StorageError("Name the database to copy to, as postgresql://USER@HOST/NAME.")
        source = source or (here.url if here.url != target else None)
        with (
            closing(_open_source(replace(here, url=source))) as old,
            closing(Database(replace(here, url=target))) as new,
        ):
            return CopyResult(sum(transfer.copy(old, new).values()), old.name, new.name)

    @requires(Role.ADMIN)
    def forget_provider_keys(self, confirm: Callable[[str], object]) -> int:
        """Delete every stored provider key, with no need for the secret key. Returns how many.

        `confirm` gets the database's name first, and may raise to keep them.
        """
        with closing(Database(self._location, verify_key=False)) as db:
            confirm(db.name)
            return ProviderKeys(db).forget_all(author=self._author)

    @requires(Role.ADMIN)
    def export_log(self, wanted: LogFilter, format: ExportFormat) -> Iterator[bytes]:
        """The rows as a file, in pieces."""
        with closing(Database(self._location)) as db:
            yield from export(scan(db, wanted), format)

    @requires(Role.ADMIN)
    def export_spend(self, period: spend.SpendPeriod, by: spend.Dimension) -> tuple[bytes, str]:
        """The period's real spend as CSV, and a caveat on its estimates if there is one."""
        with closing(Database(self._location)) as db:
            spenders = spend.by_name(db, period.filter(), by)
            return spend.as_csv(spenders, period, by), spend.caveat(db, period)

    @requires(Role.ADMIN)
    def saved_settings(self) -> Settings:
        """The latest revision's settings, or those that a first start would save."""
        with closing(Database(self._location)) as db:
            latest = SettingsHistory(db).recent(1)
        return latest[0].settings if latest else starter_settings(os.environ)


def _open_source(location: Location) -> Database:
    if transfer.sqlite_file(location):
        with suppress(WrongSecretKeyError):
            return Database(location)
        # ATLAS_SECRET_KEY is set for PostgreSQL, while the file's keys are under secret.key.
        location = replace(location, secret_key=None)
    return Database(location)
