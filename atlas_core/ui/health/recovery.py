"""The way to a request's timeline, and whether the models are back."""

from datetime import tzinfo
from functools import partial

import streamlit as st

from atlas_core.common import limits
from atlas_core.monitoring.health import Health
from atlas_core.monitoring.tiles import OUT, WORKING
from atlas_core.records.log_links import log_query
from atlas_core.ui import charts, format, theme
from atlas_core.ui.health import actions, figures, wording
from atlas_core.ui.text import literal

_REQUEST = "health.request_id"
_LISTED_ACTIONS = 5


def requests(health: Health, zone: tzinfo) -> None:
    finder, latest = st.columns([2, 3])
    with finder.card("Find a request"), st.form("health.request", border=False):
        st.text_input(
            "Request id",
            max_chars=limits.NAME_CHARACTERS,
            placeholder="From an error, a reply or a gateway's header",
            key=_REQUEST,
        )
        st.form_submit_button("Open its timeline", on_click=_ask_for_timeline)
    with latest.card("Latest failed requests"), st.container(gap="xxsmall"):
        for row in health.failures:
            line = st.container(horizontal=True, vertical_alignment="center", wrap=False)
            about = " · ".join(filter(None, (row.agent or row.chain or row.model, row.user)))
            badge = theme.badge(theme.kind(row.kind))
            when = _when(row.time, health, zone)
            line.markdown(f":small[{when} {badge} {literal(about, 60)}]", width="stretch")
            line.page_link("pages/log.py", label="Timeline", query_params={"request": row.run_id})
        if not health.failures:
            st.caption("None in this span.")


def _ask_for_timeline() -> None:
    if request := st.session_state[_REQUEST].strip():
        actions.ask(partial(st.switch_page, "pages/log.py", query_params={"request": request}))


def verdict(health: Health) -> str:
    states = health.states
    if out := [name for name, state in states.items() if state in OUT]:
        return f"{_names(out)} still out."
    if degraded := [name for name, state in states.items() if state == "degraded"]:
        return f"{_names(degraded)} still failing some attempts."
    troubled = dict.fromkeys(opening.model for opening in health.openings)
    if unproven := [name for name in troubled if states[name] not in WORKING]:
        return f"{_names(unproven)} yet to answer again."
    if back := {tile.name: tile.recovery.since for tile in health.models if tile.recovery}:
        return f"{_names(list(back))} back, since {format.ago(health.now - max(back.values()))}."
    if troubled:
        closed = max(opening.until for opening in health.openings)
        return f"The last open breaker closed {format.ago(health.now - closed)}."
    return "No breaker was open in this span."


def timeline(health: Health, zone: tzinfo) -> None:
    if not (health.openings or health.revisions or health.actions):
        return
    with st.card("Open breakers", caption="With settings changes and operators' actions"):
        alt = "When each model's breaker was open, with settings changes and actions"
        charts.show(figures.timeline(health, zone), key="health.timeline", alt=alt)
        if health.actions:
            lines = (
                f"{_when(row.time, health, zone)} · "
                + literal(f"{row.user} · {row.model} · {row.message}", 200)
                for row in health.actions[:_LISTED_ACTIONS]
            )
            st.caption("  \n".join(lines))
            query = log_query(health.span.replace(types=("action",)))
            st.page_link("pages/log.py", label="All actions", query_params=query)


def _names(models: list[str]) -> str:
    return f"{wording.listed(models)} {'is' if len(models) == 1 else 'are'}"


def _when(time: float, health: Health, zone: tzinfo) -> str:
    there = format.local(time, zone)
    today = there.date() == format.local(health.now, zone).date()
    return literal(f"{there:%H:%M:%S}" if today else f"{there.day} {there:%b, %H:%M}")
