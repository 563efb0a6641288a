"""One row for each model, the worst first. A row opens the model's details."""

from functools import partial
from html import escape

import streamlit as st

from atlas_core.access import Role
from atlas_core.common.model_name import ModelName
from atlas_core.monitoring.health import Health, Shown
from atlas_core.monitoring.tiles import State, Tile
from atlas_core.monitoring.trends import Trend
from atlas_core.ui import format, notices, session, theme
from atlas_core.ui.health import actions, cells, details, wording
from atlas_core.ui.text import literal

_WORST_FIRST: tuple[State, ...] = (
    "stalled",
    "open",
    "half_open",
    "failing",
    "resting",
    "degraded",
    "slow",
    "no_key",
    "drained",
    "recovered",
    "healthy",
    "unknown",
)
# A trend line of errors reaches its top at this rate at the least, so that noise looks flat.
_LEAST_TOP = 0.25
_HEADER = (
    '<div class="atlas-model atlas-model-header"><h3>Models</h3>'
    "<span>Attempts</span><span>Failed</span><span>Latency p50</span></div>"
)


def draw(health: Health, span: int) -> None:
    if not health.providers:
        _empty(health.traffic)
        return
    with st.container(key="health-models", gap=None):
        st.html(_HEADER)
        for tile in _in_order(health):
            with st.container(key=f"model {tile.name}", gap=None):
                st.html(_row(tile, health))
                # The style sheet lays the button over the row.
                st.button(
                    f"Details of {literal(tile.name)}",
                    key=f"details {tile.name}",
                    type="tertiary",
                    on_click=actions.ask,
                    args=(partial(details.show, tile.name, span, health.traffic),),
                )


def _in_order(health: Health) -> list[Tile]:
    """No figure decides the order, so a row moves only when a state changes."""
    models = sorted(health.models, key=lambda tile: _WORST_FIRST.index(tile.state))
    return models + [provider for provider in health.providers if not provider.models]


def _row(tile: Tile, health: Health) -> str:
    trend, attempts = health.trends.get(tile.name, Trend([], [])), tile.attempts
    worst = max(filter(None, trend.error_rates), default=0.0)
    errors = cells.sparkline(
        trend.error_rates,
        top=max(worst, _LEAST_TOP),
        color=theme.BAD if worst > session.settings().alerts.error_rate else theme.NEUTRAL,
        alt=f"Up to {format.percent(worst)} failed",
    )
    slowest = max(filter(None, trend.latencies), default=0.0)
    latency = cells.sparkline(
        trend.latencies, top=slowest, color=theme.PRIMARY, alt=f"Up to {format.duration(slowest)}"
    )
    is_model = ModelName.parse(tile.name).id
    note = wording.note(tile, health.now) or ("" if is_model else "No chain uses it")
    return (
        f'<div class="atlas-model">{cells.state(tile.state)}<span class="atlas-subject">'
        f'{cells.name(tile.name)}<span class="atlas-note">{escape(note)}</span></span>'
        f'<span class="atlas-figure">{format.count(attempts.count or None)}</span>'
        f'<span class="atlas-figure">{errors}<span>{escape(format.percent(attempts.error_rate))}'
        f'</span></span><span class="atlas-figure">{latency}'
        f"<span>{escape(format.duration(tile.latency.percentile(0.5)))}</span></span></div>"
    )


def _empty(traffic: Shown) -> None:
    if traffic == "sandbox":
        notices.empty("No chain uses the sandbox", "Its models show here once they have traffic.")
        return
    row = notices.empty(
        "No real provider yet",
        "Connect a provider or a local model, and its models appear here.",
        icon=":material/cloud_off:",
    )
    if session.viewer().can(Role.ADMIN):
        row.page_link("pages/providers.py", label="Connect a provider", icon=":material/add:")
