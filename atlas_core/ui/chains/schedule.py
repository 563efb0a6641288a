"""The backoff schedule and the worst case, from the code that calls run on."""

import plotly.graph_objects as go
import streamlit as st

from atlas_core.resilience import backoff
from atlas_core.settings import RetrySettings, TimeoutSettings
from atlas_core.ui import charts, format, theme

_MOST_BARS = 30


def draw(retry: RetrySettings, timeouts: TimeoutSettings, models: int) -> None:
    worst = backoff.worst_case(retry, timeouts, models)
    with st.container(horizontal=True):
        st.metric("Attempts", format.count(worst.attempts), help="At most, over all models.")
        st.metric(
            "Failing at once",
            format.duration(worst.failing_fast),
            help="The longest wait for the error, when every attempt fails at once.",
        )
        st.metric(
            "Hanging",
            format.duration(worst.hanging),
            help="The longest wait for the error, when no model responds to an unstreamed call.",
        )
    attempts_each = worst.attempts // models
    waits = backoff.rounds(retry.model_copy(update={"max_attempts": attempts_each})) - 1
    if waits:
        charts.show(_figure(retry, min(waits, _MOST_BARS)), key="schedule", alt="Backoff schedule")
    else:
        st.caption("One round and no wait: the call fails when the last model has failed.")
    if waits > _MOST_BARS:
        st.caption(f"The first {_MOST_BARS} of {waits:,} waits.")
    if attempts_each < retry.max_attempts:
        st.caption(f"The deadline ends the call after {attempts_each:,} attempts per model.")


def _figure(retry: RetrySettings, waits: int) -> go.Figure:
    rounds = list(range(1, waits + 1))
    chart = charts.figure(
        barmode="stack",
        bargap=0.35,
        hovermode="x unified",
        legend_traceorder="normal",
        xaxis={"title": "After round", "type": "category"},
        yaxis={"ticksuffix": " s"},
    )
    delays = [backoff.delay(retry, index) for index in range(waits)]
    chart.add_bar(x=rounds, y=delays, name="Wait", marker_color=theme.PRIMARY)
    pale = theme.translucent(theme.PRIMARY, 0.3)
    return chart.add_bar(
        x=rounds, y=[retry.jitter] * waits, name="Jitter, up to", marker_color=pale
    )
