"""The list of gateway keys, and the dialog that revokes one."""

import streamlit as st

from atlas_core.services.gateway_keys import SPEND_DAYS, ListedKey
from atlas_core.ui import format, notices, save, session
from atlas_core.ui.gateway import new_key
from atlas_core.ui.text import literal, naming, plain

_SHOWN = 25


def draw() -> None:
    keys = session.services().gateway_keys.all()
    with st.container():
        new_key.show_secrets(keys)
    with st.container():
        if keys:
            actions = st.container(horizontal=True, vertical_alignment="center")
            actions.subheader("Keys", anchor=False)
            _listing(keys)
        else:
            actions = notices.empty(
                "No key yet",
                "Every request to the gateway needs one. Give each program its own, so that it "
                "can have its own budget and be revoked alone.",
                icon=":material/key:",
            )
    if actions.button("Create a key", type="primary", icon=":material/add:"):
        new_key.dialog()


def _listing(keys: list[ListedKey]) -> None:
    if len(keys) > _SHOWN:
        wanted = st.text_input("Find a key by its name or ending", icon=":material/search:")
        keys = [
            each
            for each in keys
            if wanted.strip().lower() in f"{each.key.name} {each.key.ending}".lower()
        ]
    keys = sorted(keys, key=lambda each: each.key.state(session.now()))
    for listed in keys[:_SHOWN]:
        _row(listed)
    if len(keys) > _SHOWN:
        st.caption(f"And {len(keys) - _SHOWN:,} more.")


def _row(listed: ListedKey) -> None:
    key, state = listed.key, listed.key.state(session.now())
    with st.container(border=True, gap="xsmall"):
        row = st.container(horizontal=True, vertical_alignment="center", wrap=False)
        badge = f":{'green' if state == 'active' else 'gray'}-badge[{state.capitalize()}]"
        title = f"**{literal(key.name)}** &nbsp;:gray[…{literal(key.ending)}] &nbsp;{badge}"
        row.markdown(title, width="stretch", wrap=True)
        label = naming("Revoke", f"key {key.name}")
        if not key.revoked and row.button(label, key=f"revoke {key.digest}", size="small"):
            _revoke(listed)
        with st.container(gap=None):
            plain(_use(listed))
            plain(" · ".join(_terms(listed)), muted=True)
        for warning in listed.warnings:
            save.warn(warning)


def _use(listed: ListedKey) -> str:
    if listed.last_used is None:
        return "None of its calls has reached a model yet."
    unpriced = f", plus {format.plural(listed.unpriced, 'unpriced attempt')}" * bool(
        listed.unpriced
    )
    return (
        f"Last used {format.ago(session.now() - listed.last_used)}. "
        f"Spent {format.money(listed.usd)} in {SPEND_DAYS} days{unpriced}."
    )


def _terms(listed: ListedKey) -> list[str]:
    key, zone = listed.key, session.viewer().zone
    terms = [
        f"Chains: {', '.join(key.chains)}" if key.chains else "All chains and models",
        f"Agents: {', '.join(key.agents)}" if key.agents else "",
        f"Budget: {listed.budgets}" if listed.budgets else "No budget of its own",
        key.rates,
        f"Created {format.moment(key.created, zone)} by {key.author}",
    ]
    if key.revoked:
        terms.append(f"Revoked {format.moment(key.revoked, zone)}")
    elif key.expires:
        word = "Valid until" if key.expires > session.now() else "Expired"
        terms.append(f"{word} {format.moment(key.expires, zone)}")
    return list(filter(None, terms))


@st.dialog("Revoke a key", on_dismiss="rerun")
def _revoke(listed: ListedKey) -> None:
    key = listed.key
    st.markdown(
        f"Every program that sends key **{literal(key.name)}** (…{literal(key.ending)}) is "
        "refused within 2 seconds. This cannot be undone."
    )
    plain(_use(listed))
    if st.button("Revoke", type="primary"):
        with notices.reported():
            session.services().gateway_keys.revoke(key.name, digest=key.digest)
            notices.confirm(f"Key {key.name} (…{key.ending}) is revoked.")
            st.rerun()
