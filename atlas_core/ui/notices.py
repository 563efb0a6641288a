"""A page's heading, its empty states, its errors and its confirmations."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from atlas_core import limits
from atlas_core.errors import AtlasError, BudgetExceededError, ProviderError
from atlas_core.redaction import redact
from atlas_core.ui import format, session
from atlas_core.ui.text import literal

_CONFIRMATIONS = "notices.confirmations"


def heading(title: str, purpose: str) -> None:
    with st.container(gap=None):
        st.title(title, anchor=False)
        st.caption(purpose)


def empty(title: str, advice: str, *, icon: str = ":material/inbox:") -> DeltaGenerator:
    """Say that there is nothing yet and what to do. Put buttons in the row that it returns."""
    with st.container(border=True, horizontal_alignment="center", gap="xsmall"):
        st.space("xsmall")
        st.subheader(title, icon=icon, anchor=False, text_alignment="center")
        st.caption(advice, text_alignment="center")
        actions = st.container(horizontal=True, horizontal_alignment="center")
        st.space("xsmall")
    return actions


def error(failure: AtlasError) -> None:
    """What happened and what to do next, with what the provider said."""
    lines = failure.user_message.splitlines()
    if isinstance(failure, BudgetExceededError) and failure.resets_at:
        lines.append(f"It resets on {format.moment(failure.resets_at, session.viewer().zone)}.")
    if isinstance(failure, ProviderError) and failure.provider and failure.provider_message:
        lines.append(f"Details: {failure.provider_message}")
    secrets = list(session.engine().secrets())
    longest = 2 * limits.LOGGED_MESSAGE_CHARACTERS
    body = "  \n".join(literal(redact(line, secrets), longest) for line in lines)
    st.error(body, icon=":material/error:")


@contextmanager
def reported() -> Iterator[None]:
    """Show an AtlasError from the block in its place, and go on with the rest of the page."""
    try:
        yield
    except AtlasError as failure:
        error(failure)


def confirm(message: str) -> None:
    """Show plain text as a toast on the next full run, so that it survives st.rerun()."""
    st.session_state.setdefault(_CONFIRMATIONS, []).append(message)


def show_confirmations() -> None:
    for message in st.session_state.pop(_CONFIRMATIONS, ()):
        st.toast(literal(message), icon=":material/check_circle:")
