"""Brings a database to this version's schema. Alembic is loaded only when there is work for it."""

import threading
from pathlib import Path

from sqlalchemy import Connection, column, inspect, select, table

from atlas_core.errors import StorageError

#: Not Alembic's default, which an application that shares the database may be using.
VERSION_TABLE = "atlas_version"

_FOLDER = Path(__file__).parent
# Alembic keeps the running migration in module globals.
_ALEMBIC = threading.Lock()


def known_versions() -> list[str]:
    """Oldest first. A migration's file name starts with its revision."""
    return sorted(path.name[:4] for path in (_FOLDER / "versions").glob("[0-9]*.py"))


def is_current(connection: Connection) -> bool:
    """Raises for a database that a newer Atlas has migrated."""
    if not inspect(connection).has_table(VERSION_TABLE):
        return False
    found = connection.scalar(select(column("version_num")).select_from(table(VERSION_TABLE)))
    known = known_versions()
    if found is not None and found not in known:
        raise StorageError(
            f"The database was written by a newer Atlas (schema {found}; this one knows up to "
            f"{known[-1]}) and has been left untouched. Upgrade Atlas."
        )
    return found == known[-1]


def upgrade(connection: Connection) -> None:
    """Apply the missing migrations within the connection's transaction."""
    with _ALEMBIC:
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
        command.upgrade(config, "head")
