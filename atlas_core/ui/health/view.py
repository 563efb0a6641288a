"""The page's controls, and the part of it that refreshes itself."""

from pathlib import Path

import streamlit as st

from atlas_core.access import Role
from atlas_core.errors import StorageError
from atlas_core.monitoring.health import Health, Shown
from atlas_core.ui import format, notices, session
from atlas_core.ui.health import actions, backups, impact, models, recovery, verdict
from atlas_core.ui.text import literal

_SPANS = {"15m": 900, "1h": 3600, "24h": 86400, "7d": 7 * 86400}
_TRAFFIC: dict[Shown, str] = {"live": "Real", "sandbox": "Sandbox"}
_LAST = "health.last"
_USUAL = "health.usual"


def draw() -> None:
    st.html(Path(__file__).with_name("style.css"))
    row = st.container(key="health-top", horizontal=True, vertical_alignment="center")
    with row.container(width="stretch"):
        notices.heading("Health", "What users see now, and which models are the cause.")
    span = row.segmented_control(
        "Span",
        list(_SPANS),
        default="15m",
        required=True,
        key="span",
        bind="query-params",
        label_visibility="collapsed",
    )
    usual = _usual_traffic()
    if (st.session_state.get(_USUAL), usual) == ("sandbox", "live"):
        st.session_state["traffic"] = usual
    st.session_state[_USUAL] = usual
    traffic = row.segmented_control(
        "Traffic",
        list(_TRAFFIC),
        format_func=_TRAFFIC.__getitem__,
        default=usual,
        required=True,
        key="traffic",
        bind="query-params",
        label_visibility="collapsed",
    )
    # Outside the fragment, whose next refresh would close it.
    with st.container(key="health-dialogs"), notices.reported():
        actions.open_dialog()
    _live(_SPANS[span], traffic)


def _usual_traffic() -> Shown:
    try:
        return session.services().health.usual_traffic()
    except StorageError:
        known: Shown = st.session_state.get(_USUAL, "live")
        return known


@st.fragment(run_every=actions.REFRESH_SECONDS)
def _live(span: int, traffic: Shown) -> None:
    viewer = session.authorize(Role.OPERATOR)
    if actions.is_asked():
        st.rerun()
    if st.session_state[_USUAL] == "sandbox" and _usual_traffic() == "live":
        st.rerun()  # The first real traffic has come while the page was open.
    # One container, so that a notice which comes and goes moves nothing below it to a new place.
    with st.container(gap="xsmall"):
        health, is_current = _load(span, traffic)
        if health is None:
            return
        verdict.draw(health, is_current=is_current)
        models.draw(health, span)
    users = impact.users_verdict(health, session.settings())
    _section("Users", f"{users} {impact.in_flight(health)}")
    impact.figures_of_users(health)
    _section("Causes", impact.blame_verdict(health))
    impact.blame(health, viewer.zone)
    _section("Backups", backups.verdict(health, session.settings()))
    backups.draw(health)
    _section("Requests", "A request's timeline has every attempt, wait and skip.")
    recovery.requests(health, viewer.zone)
    _section("Recovery", recovery.verdict(health))
    recovery.timeline(health, viewer.zone)


def _load(span: int, traffic: Shown) -> tuple[Health | None, bool]:
    """The figures, and whether they are current. While the database is away, the last ones."""
    try:
        health = session.services().health.report(span, traffic)
    except StorageError as failure:
        notices.error(failure)
        last: Health | None = st.session_state.get(_LAST)
        if last is None or last.traffic != traffic:
            return None, False
        st.warning(
            f"These figures are from {format.ago(session.now() - last.now)}.",
            icon=":material/history:",
        )
        return last, False
    st.session_state[_LAST] = health
    if backlog := session.services().log.backlog():
        waiting = format.plural(backlog.events, "row")
        behind = f"These figures leave out {waiting} of the log. {backlog.reason}"
        st.warning(literal(behind), icon=":material/history:")
    return health, not backlog


def _section(title: str, answer: str) -> None:
    with st.container(gap=None):
        st.subheader(title, anchor=False)
        st.markdown(literal(answer))
