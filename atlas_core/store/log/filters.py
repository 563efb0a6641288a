"""A filter of the log as SQL conditions."""

from typing import Any

from sqlalchemy import ColumnElement, Table, Text, func, literal_column, or_, type_coerce

from atlas_core.common import limits
from atlas_core.records.log import ENDING_TYPES, NOT_FAILURES
from atlas_core.records.log_filter import COLUMN_OF, LogFilter
from atlas_core.store.log.rollups import ESTIMATED
from atlas_core.store.tables.base import storable
from atlas_core.store.tables.log import EVENTS


def conditions(wanted: LogFilter, table: Table) -> list[ColumnElement[bool]]:
    """For all but the span, on the log or on a rollup that has the filter's columns."""
    found = [_condition(table, name, value) for name, value in wanted.restrictions.items()]
    # A partial index is used only where the query repeats its condition with no parameter.
    if wanted.only_problems:
        found.append(is_problem(table))
    if wanted.only_failed_endings and table is EVENTS:
        found.append(table.c.type.in_([literal_column(f"'{name}'") for name in ENDING_TYPES]))
    elif wanted.user:
        found.append(table.c.user != literal_column("''"))
    if wanted.failed:
        found.append(table.c.kind.not_in(NOT_FAILURES))
    return found


def is_problem(table: Table) -> ColumnElement[bool]:
    """The condition of the log's index of problems."""
    return table.c.kind != literal_column("'ok'")


def is_estimate() -> ColumnElement[bool]:
    """Whether Atlas estimated a row's usage."""
    return type_coerce(EVENTS.c.detail, Text).contains(ESTIMATED)


def _condition(table: Table, name: str, value: Any) -> ColumnElement[bool]:
    column = table.c[COLUMN_OF[name]]
    if name == "providers":
        return or_(
            column.in_(value),
            *(func.substr(column, 1, len(p) + 1) == storable(f"{p}/") for p in value),
        )
    if name == "text":
        provider_id = storable(f'"provider_request_id":"{value}"')
        return or_(
            column.icontains(value, autoescape=True),
            EVENTS.c.run_id == value,
            type_coerce(EVENTS.c.detail, Text).contains(provider_id, autoescape=True),
        )
    if isinstance(value, tuple):
        return column.in_(value)
    return column == (value[: limits.NAME_CHARACTERS] if isinstance(value, str) else value)
