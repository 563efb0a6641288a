"""The drawer of one model: why it is in its state, its limits, and what can be done about it."""

import streamlit as st

from atlas_core.common.model_name import ModelName
from atlas_core.monitoring.health import Health, Shown
from atlas_core.monitoring.tiles import Tile
from atlas_core.records.log_links import log_query
from atlas_core.ui import format, notices, session, text, theme
from atlas_core.ui.health import actions, headroom, wording
from atlas_core.ui.text import literal


@st.dialog("Details", position="right", width=480, on_dismiss="rerun")
def show(name: str, span: int, traffic: Shown) -> None:
    """`name` is a model's, or that of a provider with no model in use."""
    with notices.reported():
        st.markdown(f"**{literal(name)}**")
        _state(name, span, traffic)
        actions.drain_form(name)


@st.fragment(run_every=actions.REFRESH_SECONDS)
def _state(name: str, span: int, traffic: Shown) -> None:
    health = session.services().health.report(span, traffic)
    tiles = {tile.name: tile for tile in (*health.providers, *health.models)}
    if name not in tiles:
        st.caption("It is no longer in use.")
        return
    tile, provider = tiles[name], tiles[ModelName.parse(name).provider]
    with st.container(gap="xsmall"):
        st.markdown(_badge(tile))
        text.plain(wording.explanation(tile, health.now, session.viewer().zone))
        _figures(tile, health)
    row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    actions.buttons(row, tile)
    own = health.span.replace(providers=(name,))
    row.page_link("pages/log.py", label="Open in the log", query_params=log_query(own))
    actions.show_test(name)
    if provider is not tile:
        with st.container(gap="xsmall"):
            st.markdown(f"**Provider {literal(provider.name)}** &nbsp;{_badge(provider)}")
            _figures(provider, health)


def _badge(tile: Tile) -> str:
    return theme.badge(theme.model_state(tile.state))


def _figures(tile: Tile, health: Health) -> None:
    attempts, parts = tile.attempts, ["No attempts in this span"]
    if attempts.count:
        parts = [f"{attempts.failed:,} of {format.plural(attempts.count, 'attempt')} failed"]
    if tile.latency.count:
        parts += [
            f"p{rank} {format.duration(tile.latency.percentile(rank / 100))}" for rank in (50, 95)
        ]
    count, wait, queued, longest = tile.in_flight
    if count:
        parts.append(f"{count:,} in flight, oldest wait {format.duration(wait)}")
    if queued:
        parts.append(f"{queued:,} queued, for up to {format.duration(longest)}")
    st.caption(literal(" · ".join(parts)))
    headroom.draw(health.limits.get(tile.name, ()), health.now)
