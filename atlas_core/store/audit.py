"""Who changed the settings, keys and roles, and when."""

import time
from collections.abc import Collection

from sqlalchemy import Connection, insert, select

from atlas_core.records.access import AuditEntry
from atlas_core.store.database import Database
from atlas_core.store.tables.core import AUDIT


def record(
    connection: Connection, *, author: str, action: str, subject: str, detail: str = ""
) -> None:
    """Add an entry. Call it in the change's own transaction, so that both commit together."""
    connection.execute(
        insert(AUDIT).values(
            time=time.time(), author=author, action=action, subject=subject, detail=detail
        )
    )


def entries(db: Database, *, limit: int = 100, before: int | None = None) -> list[AuditEntry]:
    """Newest first. `before` is the id of the previous page's last entry."""
    query = select(AUDIT).order_by(AUDIT.c.id.desc()).limit(limit)
    if before is not None:
        query = query.where(AUDIT.c.id < before)
    with db.read() as connection:
        return [AuditEntry(**row) for row in connection.execute(query).mappings()]


def between(
    db: Database, since: float, until: float, *, actions: Collection[str]
) -> list[AuditEntry]:
    """Those with one of these actions in a span, oldest first."""
    query = select(AUDIT).where(AUDIT.c.time.between(since, until), AUDIT.c.action.in_(actions))
    with db.read() as connection:
        rows = connection.execute(query.order_by(AUDIT.c.id)).mappings()
        return [AuditEntry(**row) for row in rows]
