"""The list of providers, and which one is open."""

import streamlit as st

from atlas_core.providers.endpoint import Endpoint
from atlas_core.ui import notices, save, session, theme, toolbar, widget_keys
from atlas_core.ui.text import literal

#: In the address, it opens the doctor.
DOCTOR = "doctor"


def chosen() -> str | None:
    """The provider in the address, or else the first real one; None for the form that adds one."""
    settings, last = session.settings(), toolbar.last_open("provider")
    if last.next_name:
        st.query_params.clear()
    elif "add" in st.query_params or DOCTOR in st.query_params:
        return None
    real = next((name for name in settings.providers if not settings.is_scripted(name)), None)
    name = toolbar.current("provider", settings.all_providers, real)
    # One that is not saved stays open only while it has edits that another save cut off.
    if name and name not in settings.all_providers:
        return name if save.Draft(f"provider.{name}").model.removed() else real
    return name


def open_provider(name: str | None) -> None:
    st.query_params.from_dict({"provider": name} if name else {"add": "1"})


def draw(current: str | None) -> None:
    settings, providers = session.settings(), session.services().providers
    names = sorted(settings.all_providers, key=settings.is_scripted)
    with notices.card("Your providers"):
        key = widget_keys.showing("provider_list.open", current if current in names else None)
        st.radio(
            "Provider to show",
            names,
            None,
            lambda name: f"**{literal(name)}**",
            key=key,
            persist_state="session",
            captions=[_status(providers.endpoint(name)) for name in names],
            on_change=lambda: open_provider(st.session_state[key]),
            label_visibility="collapsed",
        )
        if current or DOCTOR in st.query_params:
            st.button(
                "Add provider",
                icon=":material/add:",
                disabled=save.read_only(),
                width="stretch",
                on_click=open_provider,
                args=(None,),
            )
        if not all(map(settings.is_scripted, names)):
            st.button(
                "Doctor",
                icon=":material/stethoscope:",
                width="stretch",
                help="Try each model with a few tiny real requests. It says the cost first.",
                on_click=st.query_params.from_dict,
                args=({DOCTOR: "1"},),
            )


def _status(endpoint: Endpoint) -> str:
    if endpoint.scripted:
        return theme.SCRIPTED_BADGE
    if endpoint.problem:
        return ":orange-badge[:material/warning: Incomplete]"
    if endpoint.sign_in:
        return ":blue-badge[:material/cloud: Cloud sign-in]"
    if endpoint.key:
        return ":green-badge[:material/key: Key set]"
    if endpoint.needs_key:
        return ":orange-badge[:material/key_off: No key]"
    return ":gray-badge[Keyless]"
