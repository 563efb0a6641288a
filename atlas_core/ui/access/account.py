"""Signing in and out, and the page for someone who has no role."""

import streamlit as st

from atlas_core.access import Viewer
from atlas_core.access.sign_in import Oidc
from atlas_core.ui import notices, session
from atlas_core.ui.text import plain


def entrance(viewer: Viewer) -> None:
    st.set_page_config(page_title="Sign in · Atlas", layout="centered")
    st.space("large")
    if not viewer.signed_in:
        advice = "Use your organization's account."
        with notices.empty("Sign in to Atlas", advice, icon=":material/lock:"):
            st.button("Sign in", type="primary", on_click=st.login)
        return
    advice = "Send an admin the name below. This page opens as soon as they give you a role."
    if viewer.name.startswith("id:"):
        advice += " It is your id, because your e-mail address is not verified."
    with notices.empty("You have no role yet", advice, icon=":material/person_alert:"):
        st.code(viewer.name, language=None, wrap_lines=True, width="content")
        _sign_out()


def badge(viewer: Viewer) -> None:
    """Who is signed in, for the sidebar."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container(gap=None):
            plain(viewer.name)
            plain(viewer.role.title, muted=True)
        _sign_out()


def _sign_out() -> None:
    sign_in = session.access().sign_in
    if sign_in and isinstance(sign_in.method, Oidc):
        st.button("Sign out", type="tertiary", icon=":material/logout:", on_click=st.logout)
