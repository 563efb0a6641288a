"""The requests, a page at a time, and the export of their events."""

from datetime import tzinfo
from functools import partial

import streamlit as st

from atlas_core.monitoring.log_overview import Overview
from atlas_core.records.log import RequestCursor, RequestPage, RequestSummary
from atlas_core.records.log_export import MEDIA_TYPES, ExportFormat
from atlas_core.records.log_filter import LogFilter
from atlas_core.services.log import PAGE_ROWS
from atlas_core.ui import downloads, format, session, theme
from atlas_core.ui.log import address, link_table, wording
from atlas_core.ui.log.link_table import Cell
from atlas_core.ui.text import shorten

_PAGE_STARTS = "log.page_starts"
_EXPORTS: dict[ExportFormat, str] = {"csv": "Export CSV", "jsonl": "Export JSON Lines"}
_ORDERS = {"problems": "Problems first", "newest": "Newest first"}
_COLUMNS = {
    "Time": "time",
    "Outcome and problems": "tags",
    "Model and message": "wide",
    "Caller": "names",
    "Took": "figure",
    "Cost": "figure",
}
_UNFINISHED = theme.Look("Not finished", theme.NEUTRAL)


def requests(view: Overview, zone: tzinfo) -> None:
    order = "newest" if st.query_params.get("order") == "newest" else "problems"
    starts = _page_starts()
    start = starts[-1] if starts else None
    page = session.services().log.requests(view, start, problems_first=order == "problems")

    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Requests", anchor=False, width="stretch")
        st.segmented_control(
            "Order",
            list(_ORDERS),
            format_func=_ORDERS.__getitem__,
            required=True,
            label_visibility="collapsed",
            **address.mirror("order", order),
        )
        export_buttons(view.wanted)
    st.caption(_explanation(view, page, zone))
    if page.requests:
        rows = {
            address.link(**{address.OPEN: str(request.event.id)}): _cells(request, zone)
            for request in page.requests
        }
        link_table.draw("Requests", _COLUMNS, rows)
    if starts or page.next:
        pager = st.container(horizontal=True, vertical_alignment="center")
        pager.caption(f"Page {len(starts) + 1:,}", width="stretch")
        pager.button(
            "Previous",
            icon=":material/chevron_left:",
            disabled=not starts,
            on_click=_turn_to,
            args=(starts[:-1],),
        )
        pager.button(
            "Next",
            icon=":material/chevron_right:",
            icon_position="right",
            disabled=not page.next,
            on_click=_turn_to,
            args=([*starts, page.next],),
        )


def export_buttons(wanted: LogFilter) -> None:
    for kind, label in _EXPORTS.items():
        read = partial(session.services().log.export, wanted, kind)
        link = downloads.link(f"atlas-log.{kind}", MEDIA_TYPES[kind], read)
        st.link_button(label, link, icon=":material/download:", size="medium")


def _page_starts() -> list[RequestCursor]:
    """Where each page after the first began. New filters start again from the first."""
    identity, starts = st.session_state.get(_PAGE_STARTS, (None, []))
    return list(starts) if identity == address.identity() else []


def _turn_to(starts: list[RequestCursor]) -> None:
    st.session_state[_PAGE_STARTS] = (address.identity(), starts)
    address.hold()


def _explanation(view: Overview, page: RequestPage, zone: tzinfo) -> str:
    parts = []
    if page.requests:
        parts.append("Each has an event in the charts. Select one to see all its events.")
    if page.next and len(page.requests) < PAGE_ROWS:
        parts.append("This page took long to find, and the next one goes on from here.")
    if any(total.first_seen < view.rows_since for total in view.events):
        kept = format.moment(view.rows_since, zone)
        parts.append(f"Events before {kept} are past their retention: only their counts are kept.")
    return " ".join(parts) or "No more requests."


def _outcome(request: RequestSummary) -> theme.Look:
    event = request.event
    if request.outcome is None:
        return _UNFINISHED
    if event.type == "breaker" and not request.attempts:
        state = wording.outcome(event)
        return state._replace(label=f"Breaker {state.label.lower()}")
    return theme.kind(request.outcome)


def _cells(request: RequestSummary, zone: tzinfo) -> list[Cell]:
    event = request.event
    traffic = "" if event.traffic == "live" else event.traffic
    names = {"agent": event.agent, "key": event.key, "chain": event.chain, "traffic": traffic}
    problems = (theme.kind(kind) for kind in request.problems if kind != request.outcome)
    elsewhere = event.message and event.model not in ("", request.model)
    spent = request.cost or request.unpriced
    return [
        Cell(wording.clock(event.time, zone), shorten(event.run_id, 18)),
        Cell(tags=[_outcome(request), *problems]),
        Cell(request.model, f"{event.message} ({event.model})" if elsewhere else event.message),
        Cell(event.user, " · ".join(f"{what} {name}" for what, name in names.items() if name)),
        Cell(
            "" if request.duration is None else format.duration(request.duration),
            format.plural(request.attempts, "attempt") if request.attempts > 1 else "",
        ),
        Cell(wording.cost(request.cost, request.unpriced, request.estimated) if spent else ""),
    ]
