"""The requests, a page at a time, and the export of their events."""

from collections.abc import Iterable, Sequence
from datetime import tzinfo
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from atlas_core.monitoring.log_overview import Overview
from atlas_core.records.log import RequestCursor, RequestPage, RequestSummary
from atlas_core.records.log_export import MEDIA_TYPES, ExportFormat
from atlas_core.records.log_filter import LogFilter
from atlas_core.services.log import PAGE_ROWS
from atlas_core.ui import downloads, format, session, theme
from atlas_core.ui.log import address, wording

T = TypeVar("T")

_PAGE_STARTS = "log.page_starts"
_EXPORTS: dict[ExportFormat, str] = {"csv": "Export CSV", "jsonl": "Export JSON Lines"}
_ORDERS = {"problems": "Problems first", "newest": "Newest first"}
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
        _table(page.requests, zone)
    if starts or page.next:
        pager = st.container(horizontal=True, horizontal_alignment="right")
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


def chosen_row(key: str, rows: Sequence[T]) -> T | None:
    """The row of a table that was selected, by its box or by any of its cells."""
    selection = st.session_state[key].selection
    places = [*selection.rows, *(place for place, _ in selection.cells)]
    return rows[places[0]] if places else None


def tags(looks: Iterable[theme.Look], *, width: int | None = None) -> Any:
    """A column of coloured labels, by default as wide as the longest."""
    colors = {look.label: theme.translucent(look.color, 0.3) for look in looks}
    return st.column_config.MultiselectColumn(
        options=list(colors),
        color=list(colors.values()),
        width=width or 40 + 7 * max(map(len, colors), default=0),
    )


def _page_starts() -> list[RequestCursor]:
    """Where each page after the first began. New filters start again from the first."""
    identity, starts = st.session_state.get(_PAGE_STARTS, (None, []))
    return list(starts) if identity == address.identity() else []


def _turn_to(starts: list[RequestCursor]) -> None:
    st.session_state[_PAGE_STARTS] = (address.identity(), starts)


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


def _table(listed: Sequence[RequestSummary], zone: tzinfo) -> None:
    records = [_record(request, zone) for request in listed]
    problems = [theme.kind(kind) for request in listed for kind in request.problems]
    key = address.selection_key(f"requests.{listed[0].event.id}")
    st.dataframe(
        records,
        key=key,
        alt="Requests",
        hide_index=True,
        height="content" if len(listed) <= 14 else 528,
        column_order=[name for name in records[0] if any(record[name] for record in records)],
        column_config={
            "Time": st.column_config.DatetimeColumn(format="D MMM HH:mm:ss"),
            "Outcome": tags(map(_outcome, listed)),
            "Problems": tags(problems, width=170),
            "Model": st.column_config.TextColumn(width=200),
            "Message": st.column_config.TextColumn(width=260),
            "Took": st.column_config.TextColumn(alignment="right", width=64),
            "Cost": st.column_config.TextColumn(alignment="right", width=112),
        },
        selection_mode=("single-row", "single-cell"),
        on_select=partial(_open, key, listed),
    )


def _outcome(request: RequestSummary) -> theme.Look:
    event = request.event
    if request.outcome is None:
        return _UNFINISHED
    if event.type == "breaker" and not request.attempts:
        state = wording.outcome(event)
        return state._replace(label=f"Breaker {state.label.lower()}")
    return theme.kind(request.outcome)


def _record(request: RequestSummary, zone: tzinfo) -> dict[str, Any]:
    event = request.event
    spent = request.cost or request.unpriced
    return {
        "Time": format.local(event.time, zone),
        "Traffic": "" if event.traffic == "live" else event.traffic.capitalize(),
        "Outcome": [_outcome(request).label],
        "Problems": [theme.kind(kind).label for kind in request.problems],
        "Model": request.model,
        "Message": event.message,
        "Took": "" if request.duration is None else format.duration(request.duration),
        "Cost": wording.cost(request.cost, request.unpriced, request.estimated) if spent else "",
        "Attempts": request.attempts,
        "User": event.user,
        "Chain": event.chain,
        "Agent": event.agent,
        "Key": event.key,
        "Request id": event.run_id,
    }


def _open(key: str, listed: Sequence[RequestSummary]) -> None:
    if request := chosen_row(key, listed):
        address.change(**{address.OPEN: str(request.event.id)})
