"""Searching and exporting the log."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from atlas_core.access import Role
from atlas_core.common.durations import DAY
from atlas_core.monitoring import log_overview
from atlas_core.monitoring.log_overview import FilterChoices, Overview
from atlas_core.records.log import LogRow, RequestCursor, RequestPage
from atlas_core.records.log_export import ExportFormat, export
from atlas_core.records.log_filter import LogFilter
from atlas_core.services.base import EngineService, requires
from atlas_core.store.log import requests, rows

PAGE_ROWS = 100
#: How long a search may count, and how long one page may look for its requests.
SEARCH_SECONDS = 2.0
_FLUSH_SECONDS = 0.25


class LogBacklog(NamedTuple):
    """This process's events that cannot be written yet, and why."""

    events: int
    reason: str


class LogService(EngineService):
    """For operators."""

    @requires(Role.OPERATOR)
    def backlog(self, *, flush: bool = False) -> LogBacklog | None:
        """None while the log can be written. With `flush`, first wait a moment for new events."""
        log = self._engine.log
        if flush:
            log.flush(_FLUSH_SECONDS)
        return LogBacklog(log.waiting, str(log.failure)) if log.failure else None

    @requires(Role.OPERATOR)
    def overview(self, wanted: LogFilter) -> Overview:
        """The counts over time, and the groups of errors."""
        now = self._engine.clock.now()
        rows_since = now - self._engine.settings.retention.detail_days * DAY
        db = self._engine.db
        return log_overview.load(db, wanted, now=now, rows_since=rows_since, seconds=SEARCH_SECONDS)

    @requires(Role.OPERATOR)
    def filter_choices(self, wanted: LogFilter) -> FilterChoices:
        """The providers, models, chains and agents that were logged on the span's days."""
        return log_overview.filter_choices(self._engine.db, wanted)

    @requires(Role.OPERATOR)
    def requests(
        self, view: Overview, start: RequestCursor | None, *, problems_first: bool
    ) -> RequestPage:
        """A page of the requests whose events `view` counts. A slow query gives a short page."""
        listing = requests.RequestList(view.wanted, view.events, problems_first)
        return listing.page(self._engine.db, start, limit=PAGE_ROWS, seconds=SEARCH_SECONDS)

    @requires(Role.OPERATOR)
    def request(self, request_id: str) -> list[LogRow]:
        """One request's rows, oldest first."""
        return rows.request_rows(self._engine.db, request_id)

    @requires(Role.OPERATOR)
    def request_of_row(self, row_id: int) -> list[LogRow]:
        """The rows of the request that a row belongs to; none if that row is pruned."""
        row = rows.row_with_id(self._engine.db, row_id)
        if row is None:
            return []
        return self.request(row.run_id) if row.run_id else [row]

    @requires(Role.OPERATOR)
    def export(self, wanted: LogFilter, format: ExportFormat) -> Iterator[bytes]:
        """The rows as a file, in pieces."""
        # The first page is read now, so that a database that is down gives an error, not a file.
        found = rows.scan(self._engine.db, wanted)
        return export(chain(list(islice(found, 1)), found), format)
