"""The panel beside the pictures: three starting points, the main sliders, and every setting."""

from collections.abc import Sequence

import streamlit as st

from atlas_core.settings import BreakerSettings, ChainSettings, Settings
from atlas_core.simulation.parameters import PARAMETERS
from atlas_core.simulation.starting_points import STARTING_POINTS
from atlas_core.ui import fields, sliders, widget_keys
from atlas_core.ui.chains import breaker
from atlas_core.ui.save import Draft, read_only
from atlas_core.ui.text import literal

_MAIN = ("max_attempts", "base_delay", "after", "first_token", "response", "deadline")
_TITLES = {"retry": "Retries", "hedging": "Hedging", "timeouts": "Timeouts"}


def draw(draft: Draft, chain: str | None, models: Sequence[str]) -> None:
    """Edit a chain of `models` or, with None, the defaults."""
    with st.container(border=True, gap="xsmall", key="tune-controls"):
        opened = "All settings" if st.query_params.get("settings") == "all" else None
        main, everything = st.tabs(["Main settings", "All settings"], default=opened)
        with main, st.container(gap="xxsmall"):
            _starting_points(draft, chain)
            by_name = {parameter.name: parameter for parameter in PARAMETERS}
            for name in _MAIN:
                sliders.draw(draft, chain, by_name[name], disabled=read_only())
        with everything, st.container(gap="xsmall"):
            _all_settings(draft, chain, models)


def _starting_points(draft: Draft, chain: str | None) -> None:
    settings, current = draft.preview(), None
    if settings and (chain is None or chain in settings.chains):
        matching = (n for n, each in STARTING_POINTS.items() if each.applies_to(settings, chain))
        current = next(matching, None)
    key = widget_keys.showing(draft.key("starting point"), current)

    def choose() -> None:
        if name := st.session_state[key]:
            draft.edit(STARTING_POINTS[name].edits(draft.saved, chain))

    st.segmented_control(
        "Starting point",
        list(STARTING_POINTS),
        key=key,
        on_change=choose,
        persist_state="session",
        required=True,
        disabled=read_only(),
        width="stretch",
    )
    st.caption(STARTING_POINTS[current].purpose if current else "Your own values.")


def _all_settings(draft: Draft, chain: str | None, models: Sequence[str]) -> None:
    path = ("chains", chain) if chain else ()
    inherited = draft.saved if chain else Settings()
    if chain:
        st.caption("For this chain. Clear a value to follow the Defaults tab.")
        for name in ("fall_back_on_content_filter", "resume_streams"):
            fields.field(draft, path, ChainSettings, name)
    else:
        _breakers(draft, models)
    for table, title in _TITLES.items():
        st.markdown(f"**{title}**")
        schema, above = sliders.SCHEMAS[table], getattr(inherited, table)
        labels = sliders.LABELS
        fields.table(draft, (*path, table), schema, inherited=above, labels=labels, columns=2)
    if chain:
        _breakers(draft, models)


def _breakers(draft: Draft, models: Sequence[str]) -> None:
    st.markdown("**Breaker, in all chains**")
    fields.table(draft, ("breaker",), BreakerSettings, columns=2)
    shared = (draft.preview() or draft.saved).breaker
    for provider, names in breaker.own_keys(draft.saved, models).items():
        st.markdown(f"**Breaker, for the models of {literal(provider)}**")
        for name in names:
            own = ("providers", provider, "breaker")
            label = f"{fields.label_of(BreakerSettings, name)} of {literal(provider)}"
            fields.field(draft, own, BreakerSettings, name, inherited=shared, label=label)
