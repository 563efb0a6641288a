"""The dialog that makes a gateway key, and the one place that shows its secret."""

import streamlit as st

from atlas_core.common.durations import DAY
from atlas_core.services.gateway_keys import LONGEST_LIFETIME_DAYS, ListedKey
from atlas_core.ui import notices, save, session
from atlas_core.ui.gateway import snippets
from atlas_core.ui.text import literal, naming

_SECRETS = "gateway.secrets"
_PERIODS = ("hour", "day", "month")


def _secrets() -> list[str]:
    """The secrets made in this session, until the viewer hides them. No rerun loses one."""
    secrets: list[str] = st.session_state.setdefault(_SECRETS, [])
    return secrets


def show_secrets(keys: list[ListedKey]) -> None:
    working = [each for each in keys if each.key.state(session.now()) == "active"]
    new = [(each, secret) for secret in _secrets() for each in working if each.has_secret(secret)]
    if not new:
        return
    with st.container(border=True, key="new-keys"):
        row = st.container(horizontal=True, vertical_alignment="center", wrap=False)
        row.markdown(
            "**Copy it now.** Once you hide it or reload the page, a key cannot be shown again.",
            width="stretch",
            wrap=True,
        )
        # One button for all: a second click would find the next key's in its place.
        names = ", ".join(each.key.name for each, _ in new)
        label = naming("Hide all" if new[1:] else "Hide", names)
        row.button(label, on_click=_secrets().clear)
        for listed, secret in reversed(new):
            _show(listed, secret)


def _show(listed: ListedKey, secret: str) -> None:
    key = listed.key
    st.markdown(f"Key **{literal(key.name)}** is {'created' if listed.warnings else 'ready'}:")
    st.code(secret, language=None, wrap_lines=True)
    for warning in listed.warnings:
        save.warn(warning)
    targets = [*(f"agent/{name}" for name in key.agents), *key.chains, snippets.first_target()]
    snippets.draw(targets[0], secret)


@st.dialog("Create a key", width="medium", on_dismiss="rerun")
def dialog() -> None:
    with st.form("gateway.create", border=False):
        name = st.text_input("Name", placeholder="billing-service", max_chars=60).strip()
        chains = st.multiselect(
            "Limit to chains", list(session.settings().chains), placeholder="All chains and models"
        )
        agents = st.multiselect(
            "Let it run agents",
            list(session.settings().all_agents),
            placeholder="None",
            help="As the model `agent/NAME`. The key's holder can then make the agent use every "
            "tool that needs no approval, except those that run code or read the log.",
        )
        left, middle, right = st.columns(3)
        usd = left.number_input("Budget in dollars", 0.0, value=None, placeholder="No cap")
        tokens = middle.number_input("Budget in tokens", 0, value=None, placeholder="No cap")
        period = right.selectbox("Per", _PERIODS, index=1, help="Edit it later under Budgets.")
        left, middle, right = st.columns(3)
        rpm = left.number_input("Requests a minute", 1, value=None, placeholder="No limit")
        tpm = middle.number_input("Tokens a minute", 1, value=None, placeholder="No limit")
        days = right.number_input(
            "Expires in days", 1, LONGEST_LIFETIME_DAYS, value=None, placeholder="Never"
        )
        secret = st.text_input(
            "Existing secret",
            type="password",
            autocomplete="off",
            placeholder="Leave empty, and Atlas makes one",
            help="A key that your programs send already, such as one from another gateway.",
        ).strip()
        if not st.form_submit_button("Create", type="primary"):
            return
    capped = usd is not None or tokens is not None
    budget = {"usd": usd, "tokens": tokens, "period": period} if capped else None
    # First, because a second click can end this run at its next use of the session.
    secrets = _secrets()
    with notices.reported():
        key = session.services().gateway_keys.create(
            name,
            chains=chains,
            agents=agents,
            budget=budget,
            rpm=rpm,
            tpm=tpm,
            lifetime=days and days * DAY,
            secret=secret or None,
        )
        if secret:
            notices.confirm(f"Key {name} is created.")
        else:
            secrets.append(key)
        st.rerun()
