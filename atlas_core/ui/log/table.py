"""The events, a page at a time, and their export."""

from collections.abc import Iterable, Sequence
from datetime import tzinfo
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from atlas_core.records.log import MICROSECONDS, LogPage, LogRow, Position
from atlas_core.records.log_export import MEDIA_TYPES, ExportFormat
from atlas_core.records.log_filter import LogFilter
from atlas_core.services.log import PAGE_ROWS
from atlas_core.ui import downloads, format, session, theme
from atlas_core.ui.log import address
from atlas_core.ui.log.wording import outcome

T = TypeVar("T")

_PAGE_STARTS = "log.page_starts"
_EXPORTS: dict[ExportFormat, str] = {"csv": "Export CSV", "jsonl": "Export JSON Lines"}


def events(wanted: LogFilter, zone: tzinfo) -> None:
    starts = _page_starts()
    page = session.services().log.page(wanted, starts[-1] if starts else None)

    header = st.container(horizontal=True, vertical_alignment="bottom")
    header.subheader("Events", anchor=False, width="stretch")
    for kind, label in _EXPORTS.items():
        read = partial(session.services().log.export, wanted, kind)
        link = downloads.link(f"atlas-log.{kind}", MEDIA_TYPES[kind], read)
        header.link_button(label, link, icon=":material/download:")
    st.caption(_reach(wanted, page, zone))
    if page.rows:
        _table(page.rows, zone)
    if starts or page.next:
        pager = st.container(horizontal=True, horizontal_alignment="right")
        pager.button(
            "Newer", icon=":material/chevron_left:", disabled=not starts, on_click=_go_back
        )
        pager.button(
            "Older" if len(page.rows) == PAGE_ROWS or not page.next else "Search further back",
            icon=":material/chevron_right:",
            icon_position="right",
            disabled=not page.next,
            on_click=starts.append,
            args=(page.next,),
        )


def chosen_row(key: str, rows: Sequence[T]) -> T | None:
    """The row of a table that was selected, by its box or by any of its cells."""
    selection = st.session_state[key].selection
    places = [*selection.rows, *(place for place, _ in selection.cells)]
    return rows[places[0]] if places else None


def kind_column(kinds: Iterable[str]) -> Any:
    return _tags(theme.kind(kind) for kind in kinds)


def _tags(looks: Iterable[theme.Look]) -> Any:
    colors = {look.label: theme.translucent(look.color, 0.3) for look in looks}
    return st.column_config.MultiselectColumn(
        options=list(colors), color=list(colors.values()), width=40 + 7 * max(map(len, colors))
    )


def _page_starts() -> list[Position]:
    """Where each page after the first began. New filters start again from the newest."""
    if st.session_state.get(_PAGE_STARTS, [None])[0] != address.identity():
        st.session_state[_PAGE_STARTS] = (address.identity(), [])
    starts: list[Position] = st.session_state[_PAGE_STARTS][1]
    return starts


def _go_back() -> None:
    del _page_starts()[-1:]


def _reach(wanted: LogFilter, page: LogPage, zone: tzinfo) -> str:
    found = "Newest first. Select one to open its request." if page.rows else "No event matches."
    if page.next and (wanted.text or len(page.rows) < PAGE_ROWS):
        reached = format.moment(page.next.microseconds / MICROSECONDS, zone, seconds=True)
        return f"{found} Searched back to {reached}."
    return f"{found} Searched the whole span." if wanted.text else found


def _table(rows: Sequence[LogRow], zone: tzinfo) -> None:
    records = [_record(row, zone) for row in rows]
    key = address.selection_key(f"events.{rows[0].id}")
    st.dataframe(
        records,
        key=key,
        alt="Events",
        hide_index=True,
        height="content" if len(rows) <= 14 else 528,
        column_order=[name for name in records[0] if any(record[name] for record in records)],
        column_config={
            "Time": st.column_config.DatetimeColumn(format="D MMM HH:mm:ss.SSS"),
            "Kind": _tags(map(outcome, rows)),
            "Message": st.column_config.TextColumn(width=260),
            "Took": st.column_config.TextColumn(alignment="right", width=64),
            "Cost": st.column_config.TextColumn(alignment="right", width=112),
        },
        selection_mode=("single-row", "single-cell"),
        on_select=partial(_open, key, rows),
    )


def _record(row: LogRow, zone: tzinfo) -> dict[str, Any]:
    return {
        "Time": format.local(row.time, zone),
        "Traffic": "" if row.traffic == "live" else row.traffic.capitalize(),
        "Type": theme.event_type(row.type).label,
        "Kind": [outcome(row).label],
        "Purpose": "" if row.purpose == "answer" else row.purpose.replace("_", " ").capitalize(),
        "Model or tool": row.detail.get("tool") or row.model,
        "Message": row.message,
        "Took": "" if row.duration is None else format.duration(row.duration),
        "Cost": ""
        if row.cost == 0
        else format.money(row.cost, estimated="estimated" in row.detail),
        "User": row.user,
        "Chain": row.chain,
        "Agent": row.agent,
        "Request id": row.run_id,
    }


def _open(key: str, rows: Sequence[LogRow]) -> None:
    if row := chosen_row(key, rows):
        address.change(**{address.OPEN: str(row.id)})
