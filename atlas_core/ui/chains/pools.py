"""Edits one pool: its members, with their weights and limits."""

from functools import partial

import streamlit as st

from atlas_core.common.model_name import ModelName
from atlas_core.settings import Settings
from atlas_core.ui import format, notices, session, toolbar
from atlas_core.ui.chains import models, rate_limits
from atlas_core.ui.save import Draft
from atlas_core.ui.text import literal


def draw() -> None:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        name = toolbar.choose("pool", "Pool", list(session.settings().pools))
    if name is None:
        advice = "A pool spreads calls over equal models, such as one model in two regions."
        notices.empty("No pool yet", f"{advice} Choose New pool.")
        return
    draft = Draft(f"pool.{name}")
    if toolbar.deleting(row, ("pools", name)):
        return

    left, right = st.columns([3, 2])
    purpose = "A conversation stays on one member. If that fails or is full, the others are tried."
    with left, notices.card("Members", purpose):
        members = models.of_pool(draft, name, partial(rate_limits.of_model, draft, weighted=True))
    shares = right.container()
    providers = dict.fromkeys(ModelName.parse(member).provider for member in members)
    with right:
        for provider in providers:
            rate_limits.of_provider(draft, provider)
    edited = draft.preview()
    with shares, notices.card("Share of conversations", "By weight, while every member is well."):
        if edited and name in edited.pools:
            _shares(edited, name)
        else:
            st.caption("Correct the settings to see it." if members else "Add a model to see it.")
    with st.bottom:
        draft.review(note=f"Edit pool {name}")


def _shares(settings: Settings, pool: str) -> None:
    weights = {member: settings.model_table(member).weight for member in settings.members_of(pool)}
    for member, weight in weights.items():
        share = weight / sum(weights.values())
        st.progress(share, literal(f"{member}: {format.percent(share)}"))
    if chains := [name for name, chain in settings.chains.items() if pool in chain.models]:
        st.caption(literal(f"In chain{'s' if len(chains) > 1 else ''} {', '.join(chains)}."))
    else:
        st.caption("No chain has it yet. Add it on the Chains tab, or call it by its name.")
