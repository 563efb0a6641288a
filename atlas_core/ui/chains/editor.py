"""Edits one chain, or the defaults of them all."""

import streamlit as st

from atlas_core.settings import (
    BreakerSettings,
    ChainSettings,
    RetrySettings,
    Settings,
    TimeoutSettings,
)
from atlas_core.ui import fields, notices, session
from atlas_core.ui.chains import models, schedule
from atlas_core.ui.save import Draft, KeyPath

_NEW_NAME = "chains.new_name"


def chain() -> None:
    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    with toolbar:
        name = _choose()
    if name is None:
        notices.empty("No chain yet", "Choose New chain, and add the models to try in order.")
        return
    draft = Draft(f"chain.{name}")
    path = ("chains", name)
    if name in draft.saved.chains and toolbar.button("Delete", icon=":material/delete:"):
        st.session_state[draft.key("deleted")] = True
    if st.session_state.get(draft.key("deleted")):
        draft.set(path, None)
        draft.review(
            note=f"Delete chain {name}", label="Delete chain", on_save=st.query_params.clear
        )
        return

    left, right = st.columns([3, 2])
    with left:
        with notices.card(
            "Models", "Tried in this order. Atlas never waits while another could answer."
        ):
            chosen = models.draw(draft, name)
            fields.field(draft, path, ChainSettings, "fall_back_on_content_filter")
        _policy(draft, path, "For this chain. Clear a value to follow the Defaults tab.")
    plot = right.container()
    with right, notices.card("Breaker", "When to stop asking a failing model, in every chain."):
        fields.table(draft, ("breaker",), BreakerSettings, columns=2)
    edited = draft.preview()
    with (
        plot,
        notices.card("When every model fails", "The waits between rounds, and the worst case."),
    ):
        if edited and (own := edited.chains.get(name)):
            retry = edited.retry.overruled_by(own.retry)
            schedule.draw(retry, edited.timeouts.overruled_by(own.timeouts), len(own.models))
        else:
            st.caption("Correct the settings to see it." if chosen else "Add a model to see it.")
    with st.bottom:
        draft.review(note=f"Edit chain {name}")


def defaults() -> None:
    draft = Draft("defaults")
    left, right = st.columns([3, 2])
    with left:
        _policy(draft, (), 'For every chain that sets none, and for calls to a "provider/model".')
    with (
        right,
        notices.card("When a lone model fails", "The waits between attempts, and the worst case."),
    ):
        if edited := draft.preview():
            schedule.draw(edited.retry, edited.timeouts, 1)
        else:
            st.caption("Correct the settings to see it.")
    with st.bottom:
        draft.review(note="Edit the defaults")


def _choose() -> str | None:
    """The chain in the address. A name that the settings lack begins a new chain."""
    names = list(session.engine().settings.chains)
    asked = st.query_params.get("chain")
    if asked and asked not in names:
        names.append(asked)
    name = None
    if names:
        first = asked or ("default" if "default" in names else names[0])
        key = f"chains.chosen.{first}"
        st.session_state[key] = name = first
        st.selectbox("Chain", names, key=key, width=280, on_change=_open, args=(key,))
    # Its key changes with the chain, which closes it.
    popover = st.popover("New chain", icon=":material/add:", key=f"chains.new.{name}")
    with popover, st.form("new_chain", clear_on_submit=True, border=False):
        st.text_input("Name", key=_NEW_NAME, placeholder="cheap", max_chars=64)
        st.form_submit_button("Create", type="primary", on_click=_open, args=(_NEW_NAME,))
    return name


def _open(key: str) -> None:
    if name := st.session_state[key].strip():
        st.query_params["chain"] = name


def _policy(draft: Draft, path: KeyPath, scope: str) -> None:
    inherited = draft.saved if path else Settings()
    with notices.card("Retries", scope):
        fields.table(draft, (*path, "retry"), RetrySettings, inherited=inherited.retry)
    with notices.card("Timeouts", scope):
        fields.table(draft, (*path, "timeouts"), TimeoutSettings, inherited=inherited.timeouts)
