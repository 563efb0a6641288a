"""A page's heading and tabs, its empty states, its errors and its confirmations."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from atlas_core.access import Role
from atlas_core.budgets.wording import in_zone
from atlas_core.common import limits
from atlas_core.errors import AtlasError, BudgetExceededError, ProviderError, StorageError
from atlas_core.ui import session
from atlas_core.ui.text import literal

_CONFIRMATIONS = "notices.confirmations"


def heading(title: str, purpose: str) -> None:
    with st.container(gap=None):
        st.title(title, anchor=False)
        st.caption(purpose)


def tabs(views: Mapping[str, Callable[[], object]]) -> None:
    """Only the open tab is drawn, and the address names it."""
    drawn = st.tabs(list(views), key="tab", on_change="rerun", bind="query-params")
    for tab, draw in zip(drawn, views.values(), strict=True):
        if tab.open:
            with tab:
                draw()


def card(title: str, purpose: str = "") -> DeltaGenerator:
    """A bordered section with a title, to use in a `with` statement."""
    box = st.container(border=True)
    with box.container(gap=None):
        st.markdown(f"**{title}**")
        if purpose:
            st.caption(purpose)
    return box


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
    message = failure.user_message
    if isinstance(failure, BudgetExceededError):
        message = in_zone(message, failure.resets_at, session.viewer().zone)
    elif isinstance(failure, StorageError) and not session.viewer().can(Role.OPERATOR):
        # The error's own words give the database's address.
        message = "Atlas cannot use its database just now. Try again in a moment."
    lines = message.splitlines()
    if isinstance(failure, ProviderError) and failure.provider and failure.provider_message:
        lines.append(f"Details: {failure.provider_message}")
    longest = 2 * limits.LOGGED_MESSAGE_CHARACTERS
    body = "  \n".join(literal(session.redacted(line), longest) for line in lines)
    st.error(body, icon=":material/error:")


@contextmanager
def reported() -> Iterator[None]:
    """Show an AtlasError from the block in its place, and go on with the rest of the page."""
    try:
        yield
    except AtlasError as failure:
        error(failure)


def confirm(message: str, *, icon: str = ":material/check_circle:") -> None:
    """Show plain text as a toast on the next full run, so that it survives st.rerun()."""
    confirmations().append((message, icon))


def confirmations() -> list[tuple[str, str]]:
    """The toasts to come, with their icons. A run that a second click has ended can still add."""
    pending: list[tuple[str, str]] = st.session_state.setdefault(_CONFIRMATIONS, [])
    return pending


def show_confirmations() -> None:
    pending = confirmations()
    while pending:
        message, icon = pending.pop(0)
        st.toast(literal(message), icon=icon, duration="long" if len(message) > 80 else "short")
