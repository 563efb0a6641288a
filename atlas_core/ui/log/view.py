"""Puts the page together: one request where the address names it, and else a span."""

from datetime import tzinfo
from pathlib import Path
from typing import cast

import streamlit as st

from atlas_core.errors import InvalidRequestError
from atlas_core.monitoring.log_overview import Overview
from atlas_core.records.log_filter import LogFilter
from atlas_core.ui import format, notices, save, session
from atlas_core.ui.log import address, link_table, summary, table, timeline, toolbar

_SHOWN = "log.shown"


def draw(zone: tzinfo) -> None:
    log, now = session.services().log, session.now()
    st.html(Path(__file__).with_name("style.css"))
    try:
        wanted = address.read(now)
    except InvalidRequestError as error:
        notices.error(error)
        st.button("Clear filters", on_click=address.clear)
        return
    # So that a link followed straight from an answer finds its request.
    if backlog := log.backlog(flush=True):
        waiting = format.plural(backlog.events, "event")
        save.warn(f"{waiting} of this server cannot be written yet. {backlog.reason}")
    if wanted.run_id:
        toolbar.one_request(wanted)
        _request(wanted.run_id, zone)
    else:
        toolbar.filters(wanted, log.filter_choices(wanted), now=now, zone=zone)
        _span(wanted, zone)
    timeline.drawer()


def _request(run_id: str, zone: tzinfo) -> None:
    rows = session.services().log.request(run_id)
    if not rows:
        notices.empty(
            "No request has this id",
            "Check the id, or refresh if it has only just begun. Old events are pruned. "
            "To find a provider's own request id, search the messages for it.",
            icon=":material/search_off:",
        )
        return
    with st.card("Request", icon=":material/timeline:"):
        timeline.draw(rows, zone, key="page")
    with st.container(horizontal=True):
        table.export_buttons(LogFilter(run_id=run_id, traffic=()))


def _overview(wanted: LogFilter) -> Overview:
    identity, view = st.session_state.get(_SHOWN, (None, None))
    if not address.is_held() or identity != address.identity():
        view = session.services().log.overview(wanted)
        st.session_state[_SHOWN] = (address.identity(), view)
    return cast(Overview, view)


def _span(wanted: LogFilter, zone: tzinfo) -> None:
    view = _overview(wanted)
    toolbar.traffic(view)
    toolbar.search_reach(view, wanted.since, zone)
    if view.events:
        summary.charts_of(view, zone)
        summary.groups_of(view, zone)
        table.requests(view, zone)
        link_table.listen()
    elif wanted.columns or wanted.failed:
        advice = "Choose a longer span, or clear the filters."
        notices.empty("No event matches", advice, icon=":material/search_off:")
    else:
        actions = notices.empty(
            "Nothing was logged in this span",
            "Every attempt, wait, skip and breaker change shows here within a second. "
            "Send a message in the chat, or choose a longer span.",
            icon=":material/receipt_long:",
        )
        actions.page_link("pages/chat.py", label="Open the chat", icon=":material/forum:")
