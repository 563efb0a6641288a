"""The filters."""

from collections.abc import Callable, Iterable
from datetime import datetime, tzinfo

import streamlit as st

from atlas_core.common import limits
from atlas_core.monitoring.log_overview import FilterChoices, Overview
from atlas_core.records.log_filter import LogFilter
from atlas_core.records.log_links import LISTS, NAMES
from atlas_core.ui import format, theme
from atlas_core.ui.log import address
from atlas_core.ui.text import literal

PERIODS = ("15m", "1h", "6h", "24h", "7d", "30d")
_TRAFFIC = {"live": "Live", "sandbox": "Sandbox", "drill": "Drills", "probe": "Probes"}
_NOT_LIVE = {
    "sandbox": f"{theme.SCRIPTED_BADGE} This is the sandbox's traffic. No real model answered it.",
    "drill": "These are drills: their first models were made to fail.",
    "probe": "These are probes, which Atlas sent to see whether a model works.",
}


def filters(wanted: LogFilter, names: FilterChoices, *, now: float, zone: tzinfo) -> None:
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        _span(wanted, now, zone)
        st.toggle("Errors only", **address.mirror("show", wanted.failed, _show_errors))
        st.space("stretch")
        if set(st.query_params) - {address.OPEN, "order"}:
            st.button(
                "Clear filters", type="tertiary", icon=":material/close:", on_click=address.clear
            )
        st.button("Refresh", icon=":material/refresh:", size="medium")
    with st.grid(6, min_column_width=150, gap="xsmall"):
        _choices(wanted, "type", theme.TYPES, lambda name: theme.event_type(name).label)
        _choices(wanted, "kind", theme.KINDS, lambda name: theme.kind(name).label)
        _choices(wanted, "provider", names.providers)
        _choices(wanted, "model", names.models)
        _choices(wanted, "chain", names.chains)
        _choices(wanted, "agent", names.agents)
    with st.grid(3, min_column_width=150, gap="xsmall"):
        _text(wanted, "q", "Search messages", "search")
        _text(wanted, "user", "User", "person")
        _text(wanted, "request", "Request id", "tag")
    _from_links(wanted)


def one_request(wanted: LogFilter) -> None:
    """A request is shown whole, so no other filter applies."""
    with st.container(horizontal=True, vertical_alignment="center"):
        back = {"request": None}
        st.button(
            "All requests", icon=":material/arrow_back:", on_click=address.change, kwargs=back
        )
        _text(wanted, "request", "Request id", "tag")
        st.button("Refresh", icon=":material/refresh:")


def traffic(view: Overview) -> None:
    """Offer the other kinds of traffic where there are any, and say so when it is not live."""
    shown = view.wanted.traffic
    offered = [name for name in _TRAFFIC if name == "live" or view.traffic[name] or name in shown]
    if len(offered) == 1:
        return
    row = st.container(horizontal=True, vertical_alignment="center")
    row.segmented_control(
        "Traffic",
        offered,
        format_func=lambda name: f"{_TRAFFIC[name]} · {format.count(view.traffic[name])}",
        label_visibility="collapsed",
        **address.mirror("traffic", shown[0] if len(shown) == 1 and shown[0] in offered else None),
    )
    for name in _NOT_LIVE.keys() & shown:
        row.caption(_NOT_LIVE[name], width="content")


def search_reach(view: Overview, since: float | None, zone: tzinfo) -> None:
    """Say that a search ran out of time, and offer the rest of the span that began at `since`."""
    if view.cut_short:
        row = st.container(horizontal=True, vertical_alignment="center")
        reached = format.moment(view.since, zone, seconds=True)
        row.caption(f"Searched back to {reached}. This page shows nothing older.", width="content")
        row.button("Search further back", on_click=address.narrow, args=(since or 0, view.since))


def _span(wanted: LogFilter, now: float, zone: tzinfo) -> None:
    given = st.query_params.get("since", "24h")
    period = given if given in PERIODS and wanted.until is None else None
    st.segmented_control(
        "Over the last",
        PERIODS,
        label_visibility="collapsed",
        **address.mirror("since", period, lambda age: address.change(since=age, until=None)),
    )
    since, until = wanted.since or 0.0, wanted.until or now
    label = "Other span"
    if not period:
        end = format.moment(until, zone, seconds=True) if wanted.until else "now"
        label = f"{format.moment(since, zone, seconds=True)} – {end}"
    popover = st.popover(literal(label), icon=":material/date_range:", size="medium")
    with popover, st.form(address.selection_key("span"), border=False):
        keys = [address.selection_key(f"span.{end}") for end in ("from", "to")]
        for name, key, time in zip(("From", "To"), keys, (since, until + 59), strict=True):
            first = format.local(time, zone).replace(second=0, microsecond=0, tzinfo=None)
            st.session_state.setdefault(key, first)
            st.datetime_input(name, key=key, step=60, format="YYYY-MM-DD", required=True)
        st.form_submit_button("Show", type="primary", on_click=_apply_span, args=(keys, zone))


def _apply_span(keys: list[str], zone: tzinfo) -> None:
    ends: list[datetime] = sorted(st.session_state[key] for key in keys)
    since, until = (end.replace(tzinfo=zone).timestamp() for end in ends)
    address.narrow(since, max(until, since + 60))


def _show_errors(only: bool) -> None:
    address.change(show="errors" if only else None)


def _choices(
    wanted: LogFilter, name: str, known: Iterable[str], label: Callable[[str], str] = str
) -> None:
    chosen = list(getattr(wanted, LISTS[name]))
    st.multiselect(
        name.capitalize(),
        list(dict.fromkeys([*known, *chosen])),
        format_func=label,
        placeholder=name.capitalize(),
        label_visibility="collapsed",
        select_all=False,
        **address.mirror(name, chosen),
    )


def _text(wanted: LogFilter, name: str, label: str, icon: str) -> None:
    st.text_input(
        label,
        placeholder=label,
        icon=f":material/{icon}:",
        max_chars=limits.NAME_CHARACTERS,
        label_visibility="collapsed",
        **address.mirror(name, getattr(wanted, NAMES[name]) or ""),
    )


def _from_links(wanted: LogFilter) -> None:
    """Filters that have no widget of their own, each with a way to lift it."""
    given = {
        "group": wanted.pattern is not None and "One group of errors",
        "key": wanted.key and f"Gateway key {wanted.key}",
        "purpose": wanted.purposes and f"Purpose {', '.join(wanted.purposes)}",
    }
    if any(given.values()):
        row = st.container(horizontal=True)
        for name, label in given.items():
            if label:
                lifted = dict.fromkeys([name, "type", "kind"] if name == "group" else [name])
                row.button(
                    literal(label, 60),
                    icon=":material/close:",
                    size="small",
                    on_click=address.change,
                    kwargs=lifted,
                )
