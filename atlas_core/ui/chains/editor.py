"""Edits one chain, or the defaults of them all, beside pictures of what the values do."""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from atlas_core.common import limits
from atlas_core.settings import Settings
from atlas_core.simulation.simulator import ChainConfig
from atlas_core.ui import notices, session, toolbar
from atlas_core.ui.chains import breaker, controls, latencies, models, observed, timeline
from atlas_core.ui.save import Draft
from atlas_core.ui.text import literal

_LONE_MODEL = "sandbox/any"


def chain() -> None:
    names = sorted(session.settings().chains, key=lambda name: name != "default")
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        name = toolbar.choose("chain", "Chain", names, longest=limits.NAME_CHARACTERS)
    if name is None:
        notices.empty("No chain yet", "Choose New chain, and add the models to try in order.")
        return
    draft = Draft(f"chain.{name}")
    if toolbar.deleting(row, ("chains", name)):
        return
    if chosen := models.of_chain(draft, name):
        with _beside_controls(draft, name, chosen):
            if edited := _valid(draft):
                _pictures(draft.saved, edited, name)
    with st.bottom:
        draft.review(note=f"Edit chain {name}")


def defaults() -> None:
    draft = Draft("defaults")
    st.caption(literal(_reach(draft.saved)))
    with _beside_controls(draft, None, list(draft.saved.providers)):
        if edited := _valid(draft):
            saved, lone = (ChainConfig(each, _LONE_MODEL) for each in (draft.saved, edited))
            timeline.draw(saved, lone, {}, numbered=False)
            breaker.draw(draft.saved, edited, [])
    with st.bottom:
        draft.review(note="Edit the defaults")


def _beside_controls(draft: Draft, name: str | None, chosen: Sequence[str]) -> DeltaGenerator:
    left, right = st.columns([1, 2])
    with left:
        controls.draw(draft, name, chosen)
    return right


def _valid(draft: Draft) -> Settings | None:
    edited = draft.preview()
    if edited is None:
        advice = "The message at the bottom of the page says what is wrong."
        notices.empty("These values cannot be drawn", advice, icon=":material/error:")
    return edited


def _pictures(saved: Settings, edited: Settings, name: str) -> None:
    before = ChainConfig(saved, name) if name in saved.chains else None
    chosen = edited.models_of(name)
    measured = observed.latencies(list({*chosen, *(saved.models_of(name) if before else ())}))
    after = ChainConfig(edited, name)
    timeline.draw(before, after, measured)
    latencies.draw(before or after, after, {model: measured[model] for model in chosen})
    breaker.draw(saved, edited, chosen)


def _reach(settings: Settings) -> str:
    """Whom the defaults apply to."""
    words = 'For every chain that sets none, and for a lone "provider/model", as drawn here.'
    for name, each in settings.chains.items():
        tables = {"retry": each.retry, "hedging": each.hedging, "timeouts": each.timeouts}
        if own := [table for table, values in tables.items() if values.model_fields_set]:
            words += f" Chain {name} has values of its own for {', '.join(own)}."
    return words
