"""Edits one chain, or the defaults of them all."""

import streamlit as st

from atlas_core.common import limits
from atlas_core.settings import (
    BreakerSettings,
    ChainSettings,
    HedgingSettings,
    RetrySettings,
    Settings,
    TimeoutSettings,
)
from atlas_core.ui import fields, notices, session, toolbar
from atlas_core.ui.chains import models, schedule
from atlas_core.ui.save import Draft, KeyPath

_LABELS = {
    "budget": "Retry budget",
    "enabled": "Probe and hedge",
    "max_share": "Max share of calls",
    "after": "Hedge after (s)",
}


def chain() -> None:
    names = sorted(session.settings().chains, key=lambda name: name != "default")
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        name = toolbar.choose("chain", "Chain", names, longest=limits.NAME_CHARACTERS)
    if name is None:
        notices.empty("No chain yet", "Choose New chain, and add the models to try in order.")
        return
    draft = Draft(f"chain.{name}")
    path = ("chains", name)
    if toolbar.deleting(row, path):
        return

    left, right = st.columns([3, 2])
    with left:
        with notices.card(
            "Models", "Tried in this order. Atlas never waits while another could answer."
        ):
            chosen = models.of_chain(draft, name)
            fields.field(draft, path, ChainSettings, "fall_back_on_content_filter")
            fields.field(draft, path, ChainSettings, "resume_streams")
        _policy(draft, path, "For this chain. Clear a value to follow the Defaults tab.")
    plot = right.container()
    with right:
        _breaker(draft, columns=2)
    edited = draft.preview()
    with (
        plot,
        notices.card("When every model fails", "The waits between rounds, and the worst case."),
    ):
        if edited and name in edited.chains:
            schedule.draw(edited.chain_for(name), len(edited.models_of(name)))
        else:
            st.caption("Correct the settings to see it." if chosen else "Add a model to see it.")
    with st.bottom:
        draft.review(note=f"Edit chain {name}")


def defaults() -> None:
    draft = Draft("defaults")
    left, right = st.columns([3, 2])
    with left:
        _breaker(draft, columns=3)
        _policy(draft, (), 'For every chain that sets none, and for calls to a "provider/model".')
    with (
        right,
        notices.card("When a lone model fails", "The waits between attempts, and the worst case."),
    ):
        if edited := draft.preview():
            schedule.draw(edited.model_copy(update={"chains": {}}).chain_for("any/model"), 1)
        else:
            st.caption("Correct the settings to see it.")
    with st.bottom:
        draft.review(note="Edit the defaults")


def _breaker(draft: Draft, *, columns: int) -> None:
    with notices.card("Breaker", "When to stop asking a failing model, in every chain."):
        fields.table(draft, ("breaker",), BreakerSettings, columns=columns)


def _policy(draft: Draft, path: KeyPath, scope: str) -> None:
    inherited = draft.saved if path else Settings()
    with notices.card("Retries", scope):
        table = (*path, "retry")
        fields.table(draft, table, RetrySettings, inherited=inherited.retry, labels=_LABELS)
    with notices.card("Hedging", scope):
        table = (*path, "hedging")
        fields.table(draft, table, HedgingSettings, inherited=inherited.hedging, labels=_LABELS)
    with notices.card("Timeouts", scope):
        fields.table(draft, (*path, "timeouts"), TimeoutSettings, inherited=inherited.timeouts)
