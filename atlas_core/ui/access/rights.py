"""Who may run code through an agent, and what each gateway key may do."""

import streamlit as st

from atlas_core.access import ROLES, Role
from atlas_core.records.access import KeyRight
from atlas_core.ui import notices, save, session
from atlas_core.ui.text import literal

_WHO = {Role.ADMIN: "Admins", Role.OPERATOR: "Operators and admins", Role.USER: "Everyone"}


def draw() -> None:
    left, right = st.columns(2, gap="medium")
    with left, notices.card("Running code", "Who may approve `run_tests` and MCP tools."):
        _code()
    with right, notices.card("Metrics", "Which gateway keys may read `/metrics`."):
        advice = "The figures cover everyone's traffic. Give your scraper a key of its own."
        _keys("key", "read the metrics", advice)
    with (
        right,
        notices.card("Acting for people", "Which gateway keys may name a person as `user`."),
    ):
        advice = (
            "Such a key can spend anyone's allowance. With any other key, a person's name gets "
            "an allowance of its own, as NAME (via KEY)."
        )
        _keys("acting key", "act for people", advice)


def _code() -> None:
    access = session.services().access
    roles, saved = ROLES[::-1], access.code_role()
    role = st.radio(
        "Roles", roles, roles.index(saved), _WHO.__getitem__, label_visibility="collapsed"
    )
    if role < Role.ADMIN:
        save.warn(
            "These people can also approve MCP tools, and your own that run code, which are not "
            "sandboxed. `run_tests` is confined to their workspace, unless the server allows "
            "unconfined tests."
        )
    if st.button("Save", type="primary", disabled=role == saved):
        access.set_code_role(role)
        notices.confirm(f"{_WHO[role]} may run code.")
        st.rerun()


def _keys(right: KeyRight, may: str, advice: str) -> None:
    access = session.services().access
    keys = access.key_holders(right)
    if keys is None:
        st.caption("Until sign-in is set up, every key may.")
    elif not keys:
        st.page_link("pages/gateway.py", label="Create a key", icon=":material/key:")
    else:
        st.caption(advice)
        for name, holds in keys.items():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(literal(name), width="stretch")
                # Not one button that toggles, which a double click would set back.
                chosen = st.segmented_control(
                    f"May {literal(name)} {may}?",
                    (False, True),
                    default=holds,
                    required=True,
                    format_func=lambda value: "Yes" if value else "No",
                    key=f"{right}.{holds}.{name}",
                    label_visibility="collapsed",
                )
            if chosen != holds:
                access.set_key_right(right, name, holds=chosen)
                notices.confirm(f"Key {name} may {'' if chosen else 'no longer '}{may}.")
                st.rerun()
