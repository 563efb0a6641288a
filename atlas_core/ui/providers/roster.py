"""The list of providers, and which one is open."""

import streamlit as st

from atlas_core.providers.endpoint import Endpoint
from atlas_core.ui import session, theme
from atlas_core.ui.text import literal


def chosen() -> str | None:
    """The provider in the address, or else the first real one; None for the form that adds one."""
    settings = session.engine().settings
    if (asked := st.query_params.get("provider")) in settings.all_providers:
        return asked
    if "add" in st.query_params:
        return None
    return next((name for name in settings.providers if not settings.is_scripted(name)), None)


def open_provider(name: str | None) -> None:
    st.query_params.from_dict({"provider": name} if name else {"add": "1"})


def draw(current: str | None) -> None:
    engine = session.engine()
    st.button(
        "Add provider",
        icon=":material/add:",
        width="stretch",
        disabled=current is None,
        on_click=open_provider,
        args=(None,),
    )
    for name in sorted(engine.settings.all_providers, key=engine.settings.is_scripted):
        with st.container(border=True, gap="xsmall"):
            st.button(
                f"**{literal(name)}**",
                key=f"roster.{name}",
                type="primary" if name == current else "secondary",
                width="stretch",
                on_click=open_provider,
                args=(name,),
            )
            st.markdown(_status(engine.client(name).endpoint), text_alignment="center")


def _status(endpoint: Endpoint) -> str:
    if endpoint.scripted:
        faults = session.engine().sandbox.faults
        return theme.SCRIPTED_BADGE + (" :orange-badge[Fault on]" if faults else "")
    if endpoint.key:
        return ":green-badge[:material/key: Key set]"
    if endpoint.needs_key:
        return ":orange-badge[:material/key_off: No key]"
    return ":gray-badge[No key set]"
