"""Run an outage: the same traffic with and without Atlas's protection, drawn as it happens."""

from itertools import pairwise

import plotly.graph_objects as go
import streamlit as st

from atlas_core.access import Role, Viewer
from atlas_core.demo.outage import (
    BACKUP,
    GIVE_UP_AFTER,
    PRIMARY,
    PROTECTED,
    REQUESTS_A_SECOND,
    RESET_TIMEOUT,
    SCRIPT,
    SECONDS,
    UNPROTECTED,
    Outage,
    OutageRequest,
    fault_at,
)
from atlas_core.demo.sandbox import FAULTS
from atlas_core.library.portal import Job
from atlas_core.resilience.liveness import SILENCE_SECONDS
from atlas_core.ui import charts, format, notices, session, theme

_RUN = "outage.run"
_ANSWERS = {
    PRIMARY: theme.Look("Primary answered", theme.GOOD),
    BACKUP: theme.Look("Backup answered", theme.PRIMARY),
    None: theme.Look("Failed", theme.BAD),
}
_GAVE_UP = theme.kind("abandoned")
_WAITING = theme.Look("Waiting", theme.NEUTRAL)
_SILENT = theme.Look("Silent", theme.NEUTRAL)
_HANG_AT = next(since for since, fault in SCRIPT if fault == "timeout")
_LOOKS = (*_ANSWERS.values(), _GAVE_UP, _WAITING)
# Heights in the chart, in seconds of waiting. The primary's faults are above the bars, and its
# state is below them.
_LOWEST_BAR, _BAND = 1.0, 2.4
_FAULTS_AT, _STATES_AT = GIVE_UP_AFTER + 0.6, -_BAND - 0.6
_TITLES = {PROTECTED: "With Atlas", UNPROTECTED: "With no retry or fallback"}


def has_begun() -> bool:
    """Whether this session has run an outage."""
    return _RUN in st.session_state


def panel() -> None:
    """The card with the button, and then with the outage as it runs."""
    _, job = st.session_state.get(_RUN, (None, None))
    running = job is not None and not job.outcome.done()
    st.fragment(_draw, run_every=0.7 if running else None)(running)


def _draw(running: bool) -> None:
    viewer = session.authorize(Role.OPERATOR)
    run: tuple[Outage, Job[None]] | None = st.session_state.get(_RUN)
    if run and running and run[1].outcome.done():
        st.rerun()
    purpose = f"{SECONDS} seconds of real engine traffic, in which the first model hangs and fails."
    with notices.card(f"See it work {theme.SCRIPTED_BADGE}", purpose):
        if run is None:
            _start_button()
            return
        outage, job = run
        if running:
            st.progress(outage.elapsed / SECONDS, _status(outage))
        for column, chain in zip(st.columns(2), _TITLES, strict=True):
            with column:
                _side(outage, chain)
        st.markdown(f":small[{' '.join(map(theme.badge, _LOOKS))}]")
        if not running:
            job.result()
            _what_next(outage, viewer)


def _start_button() -> None:
    if st.button("Run an outage", icon=":material/bolt:"):
        outage = session.services().lab.new_outage()
        st.session_state[_RUN] = (outage, session.submit(outage.run()))
        st.rerun()


def _status(outage: Outage) -> str:
    fault, state = fault_at(outage.elapsed), outage.states[-1][1]
    if state == "closed" and fault == "timeout":
        if outage.elapsed - _HANG_AT < SILENCE_SECONDS:
            return "The primary has gone silent. It may only be writing a long answer."
        return "Still silent, so Atlas has sent it a small probe."
    if state == "closed" and fault:
        return "The primary answers 503, and each request falls back to the backup."
    if state == "closed":
        return (
            "The primary is healthy." if len(outage.states) == 1 else "The primary has recovered."
        )
    if not fault:
        return "The primary is back. The next probe will find that out."
    if state == "stalled":
        return (
            "The probe got no answer: the primary is stalled, and the backup takes every request."
        )
    return "The breaker is open: requests go straight to the backup."


def _side(outage: Outage, chain: str) -> None:
    requests = [request for request in outage.requests if request.chain == chain]
    ended = [request for request in requests if request.wait is not None]
    answered = sum(request.model is not None for request in ended)
    share = format.percent(answered / len(ended) if ended else None)
    st.metric(_TITLES[chain], f"{share} answered")
    figure = _waits(requests, outage.elapsed)
    if chain == PROTECTED:
        _add_states(figure, outage)
        _add_probes(figure, outage)
    alt = f"{_TITLES[chain]}: {answered} of {len(ended)} requests answered"
    charts.show(figure, key=f"outage.{chain}", alt=alt)


def _waits(requests: list[OutageRequest], elapsed: float) -> go.Figure:
    """A bar for each request, as high as its caller waited."""
    figure = charts.figure(
        height=180,
        barmode="overlay",
        showlegend=False,
        xaxis={"range": [0, SECONDS], "ticksuffix": " s", "fixedrange": True},
        yaxis={
            "range": [_STATES_AT, _FAULTS_AT + _BAND],
            "tickvals": [0, 5, 10],
            "ticksuffix": " s",
            "title": {"text": "Wait", "font": {"size": 12}},
            "fixedrange": True,
        },
    )
    width = 1 / REQUESTS_A_SECOND
    for look in _LOOKS:
        own = [request for request in requests if _look(request) == look]
        waits = [elapsed - each.sent if each.wait is None else each.wait for each in own]
        figure.add_bar(
            x=[request.sent + width / 2 for request in own],
            y=[max(wait, _LOWEST_BAR) for wait in waits],
            customdata=waits,
            width=0.9 * width,
            name=look.label,
            marker={"color": look.color, "line": {"width": 0}},
            hovertemplate="%{customdata:.1f} s",
        )
    for (since, fault), (until, _) in pairwise(SCRIPT):
        if fault:
            _band(figure, since, until, _FAULTS_AT, FAULTS[fault], theme.kind(fault).color)
    return figure


def _look(request: OutageRequest) -> theme.Look:
    if request.wait is None:
        return _WAITING
    return _GAVE_UP if request.gave_up else _ANSWERS[request.model]


def _add_states(figure: go.Figure, outage: Outage) -> None:
    # The breaker stays closed until the probe's verdict, which would look like good health.
    changes = [(_HANG_AT, _SILENT), (_HANG_AT + SILENCE_SECONDS, theme.state("half_open"))]
    for since, state in list(outage.states):
        changes.append((since, theme.kind("ok") if state == "closed" else theme.state(state)))
    past = sorted(change for change in changes if change[0] <= outage.elapsed)
    for (since, look), (until, _) in pairwise([*past, (outage.elapsed, _WAITING)]):
        label = look.label if until - since > 0.55 * len(look.label) else ""
        _band(figure, since, until, _STATES_AT, label, look.color)


def _add_probes(figure: go.Figure, outage: Outage) -> None:
    for probe in list(outage.probes):
        figure.add_annotation(
            x=probe.sent,
            y=_LOWEST_BAR if probe.answered else max(0, _stall_at(outage) - probe.sent),
            text="Probe answered" if probe.answered else "Probe unanswered",
            font={"size": 11},
            xanchor="left",
            ax=8,
            ay=-28,
            arrowhead=2,
            arrowwidth=1,
            arrowcolor=theme.NEUTRAL,
        )


def _stall_at(outage: Outage) -> float:
    return next((since for since, state in outage.states if state == "stalled"), 0.0)


def _band(figure: go.Figure, since: float, until: float, y: float, label: str, color: str) -> None:
    figure.add_shape(
        type="rect",
        x0=since,
        x1=until,
        y0=y,
        y1=y + _BAND,
        fillcolor=theme.translucent(color, 0.3),
        line_width=0,
        label={"text": label, "font": {"size": 11}},
    )


def _what_next(outage: Outage, viewer: Viewer) -> None:
    opened = any(state == "open" for _, state in outage.states)
    breaker = "opened its breaker" if opened else "were too few to open its breaker"
    st.caption(
        f"After {_stall_at(outage) - _HANG_AT:.0f} s the primary counted as stalled, and the "
        f"backup took over until a probe was answered. The 503s {breaker}. Timeouts and hedging "
        f"are the defaults; only the reset timeout is shortened, to {RESET_TIMEOUT} s."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        _start_button()
        if rescued := next((each for each in outage.requests if each.attempts > 1), None):
            st.page_link(
                "pages/log.py",
                query_params={"request": rescued.request_id},
                label="See one request's timeline",
                icon=":material/timeline:",
            )
        if viewer.can(Role.ADMIN):
            st.page_link(
                "pages/chains.py",
                query_params={"tab": "Defaults", "settings": "all"},
                label=f"Change the failure threshold (now {outage.threshold})",
                icon=":material/tune:",
            )
