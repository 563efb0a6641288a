"""The page's first row: whose money to show, the button for a new budget, and warnings."""

import streamlit as st

from atlas_core.access import Role
from atlas_core.budgets.warnings import budget_warnings
from atlas_core.ui import format, save, session, theme
from atlas_core.ui.budgets import editor

_OPEN_WARNINGS = 3


def toolbar() -> bool:
    """Draw the row, and tell whether the sandbox's spend is chosen in place of real spend."""
    viewer, settings = session.authorize(Role.USER), session.settings()
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        sandbox = choose_traffic()
    row.page_link("pages/spend.py", label="Where the money goes", icon=":material/payments:")
    row.space("stretch")
    if viewer.can(Role.ADMIN):
        if row.button(
            "New budget", icon=":material/add:", type="primary", disabled=save.read_only()
        ):
            editor.open_editor(None)
        warnings = budget_warnings(settings)
        save.warn(*warnings[:_OPEN_WARNINGS])
        if more := warnings[_OPEN_WARNINGS:]:
            with st.expander(format.plural(len(more), "more warning"), type="compact"):
                save.warn(*more)
    if sandbox:
        sandbox_note()
    return sandbox


def choose_traffic() -> bool:
    """Whether the sandbox's spend is chosen. Budgets and Spend share the choice."""
    traffic = st.segmented_control(
        "Traffic",
        ["Real", "Sandbox"],
        default="Sandbox" if session.services().spend.sandbox_only() else "Real",
        required=True,
        key="budgets.traffic",
        persist_state="session",
        label_visibility="collapsed",
    )
    return traffic == "Sandbox"


def sandbox_note() -> None:
    st.caption(
        f"{theme.SCRIPTED_BADGE} The sandbox's calls cost no real money. They draw on "
        "allowances of their own, and never on real ones."
    )
