"""Runs Test connection, and shows its result for as long as it is about what is on screen."""

from collections.abc import Callable

import streamlit as st

from atlas_core.providers.endpoint import Endpoint
from atlas_core.services.doctor.connection import ConnectionTest
from atlas_core.settings import Settings
from atlas_core.ui import format, notices, save, session
from atlas_core.ui.text import literal

_LATEST = "providers.test"
_SHOWN_SECONDS = 300


def button(key: str) -> bool:
    return st.button(
        "Test connection",
        key=key,
        icon=":material/network_check:",
        help="Sends one small request with what is on screen. It costs a few tokens.",
    )


def run(settings: Settings, endpoint: Endpoint, model: str | None) -> None:
    st.session_state.pop(_LATEST, None)
    with st.spinner("Sending a small request…", show_time=True):
        call = session.services().providers.test(settings, endpoint, model)
        st.session_state[_LATEST] = session.call(call)


def latest(endpoint: Endpoint) -> ConnectionTest | None:
    """The last test, if it was of this very address and key, and is recent."""
    test: ConnectionTest | None = st.session_state.get(_LATEST)
    if test and test.endpoint == endpoint and session.now() - test.time < _SHOWN_SECONDS:
        return test
    return None


def show(test: ConnectionTest, use_address: Callable[[str], None]) -> None:
    """`use_address` puts a suggested address into the form."""
    if test.error:
        notices.error(test.error)
    elif test.reply:
        when, took = (
            format.moment(test.time, session.viewer().zone, seconds=True),
            test.reply.duration,
        )
        words = f"{test.model} answered in {format.duration(took)}, on {when}."
        if test.listed and not test.endpoint.cloud:
            words += f" The provider lists {format.plural(len(test.listed), 'model')}."
        st.success(literal(words), icon=":material/check_circle:")
    else:
        save.warn("It lists no model to ask, so the key is not tested. Name one of its models.")
    if address := test.likely_address:
        label = literal(f"Use {address}")
        st.button(label, on_click=use_address, args=(address,), disabled=save.read_only())
