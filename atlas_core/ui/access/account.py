"""Signing in and out, and the page for someone who has no role."""

from urllib.parse import unquote

import streamlit as st

from atlas_core.access import Viewer
from atlas_core.access.identity import SUBJECT_PREFIX
from atlas_core.access.sign_in import FAILURE_COOKIE, Oidc
from atlas_core.ui import notices, session
from atlas_core.ui.text import literal, plain


def sign_in_page(viewer: Viewer) -> None:
    st.set_page_config(page_title="Sign in · Atlas")
    st.space("large")
    with st.container(horizontal_alignment="center").container(width=520):
        if viewer.signed_in:
            _no_role(viewer)
        else:
            advice = "Use your organization's account."
            with notices.empty("Sign in to Atlas", advice, icon=":material/lock:"):
                st.button("Sign in", type="primary", on_click=st.login)
            if failure := st.context.cookies.get(FAILURE_COOKIE):
                st.error(literal(unquote(failure)), icon=":material/error:")


def badge(viewer: Viewer) -> None:
    """Who is signed in, for the sidebar."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container(gap=None):
            plain(viewer.name)
            plain(viewer.role.title, muted=True)
        _sign_out()


def _no_role(viewer: Viewer) -> None:
    advice = "Send an admin the name below. This page opens as soon as they give you a role."
    if viewer.name.startswith(SUBJECT_PREFIX):
        advice += " The name is your id, because your e-mail address is not verified."
    row = notices.empty("You have no role yet", advice, icon=":material/person_alert:")
    with row.container(horizontal_alignment="center"):
        st.code(viewer.name, language=None, wrap_lines=True)
        _sign_out()
    _await_role()


@st.fragment(run_every=3)
def _await_role() -> None:
    if session.viewer().role:
        st.rerun()


def _sign_out() -> None:
    sign_in = session.sign_in()
    if sign_in and isinstance(sign_in.method, Oidc):
        st.button("Sign out", type="tertiary", icon=":material/logout:", on_click=session.sign_out)
