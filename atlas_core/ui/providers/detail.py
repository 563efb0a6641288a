"""One provider's page."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from atlas_core.common.model_name import ModelName
from atlas_core.errors import AtlasError
from atlas_core.providers.capabilities import LABELS, capabilities
from atlas_core.providers.endpoint import Endpoint
from atlas_core.services.doctor.checks import checks_of
from atlas_core.services.doctor.connection import text_models_first
from atlas_core.settings import Settings
from atlas_core.ui import notices, save, session, theme, toolbar
from atlas_core.ui.providers import (
    catalog,
    connect,
    connection,
    connection_test,
    faults,
    models,
    try_it,
)
from atlas_core.ui.text import literal


def draw(name: str) -> None:
    draft = save.Draft(f"provider.{name}")
    if name not in draft.saved.all_providers:
        st.header(literal(name), anchor=False)
        draft.review(note=f"Edit provider {name}")
        return
    endpoint = session.services().providers.endpoint(name)
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        with st.container(gap=None):
            st.header(literal(name), anchor=False)
            st.caption(_summary(endpoint))
        test_place = st.container(width="content")
    if name != "sandbox" and _removing(row, name):
        return
    with test_place:
        testing = not endpoint.scripted and connection_test.button(draft.key("test"))
    key, on_screen = connection.typed_key(draft), endpoint
    with st.container():
        st.markdown(_abilities(endpoint))
        if not endpoint.scripted:
            on_screen = _test(draft, name, key, pressed=testing) or endpoint
        if st.session_state.get(connect.JUST_ADDED) == name:
            _next_step(name)

    first = "Faults" if endpoint.scripted else "Connection"
    tabs = st.tabs([first, "Models and prices", "Try it", "Breaker"], key=f"tabs.{name}")
    with tabs[0]:
        if endpoint.scripted:
            faults.draw()
        else:
            connection.draw(draft, endpoint, on_screen)
    with tabs[1]:
        models.draw(draft, name)
    with tabs[2]:
        with st.container():
            if on_screen != endpoint:
                save.warn("This tries the saved provider. Test connection tries your changes.")
        try_it.draw(endpoint)
    with tabs[3]:
        connection.breaker(draft, endpoint)
    keys = session.services().provider_keys
    with st.bottom:
        draft.review(
            note=f"Edit provider {name}",
            warnings=lambda edited: connection.warnings(endpoint, on_screen, edited),
            on_save=(lambda: keys.store(on_screen, key)) if key else None,
        )


def _test(draft: save.Draft, name: str, key: str, *, pressed: bool) -> Endpoint | None:
    """Test the provider as it is on screen, and return that; None while it is not valid."""
    try:
        settings = draft.model.result()
        on_screen = session.services().providers.unsaved_endpoint(settings, name, key or None)
    except AtlasError as error:
        if key:
            draft.refuse(error.user_message)
        if pressed:
            notices.error(error)
        return None
    if pressed:
        catalog.relist(name)
        connection_test.run(settings, on_screen, _model_in_use(settings, name))
    if test := connection_test.latest(on_screen):
        path = ("providers", name, "base_url")
        connection_test.show(test, lambda address: draft.edit({path: address}))
    return on_screen


def _model_in_use(settings: Settings, provider: str) -> str | None:
    chained = map(ModelName.parse, settings.listed_models())
    ids = [model for owner, model in chained if owner == provider]
    named = text_models_first([*ids, *settings.providers[provider].models])
    return next(filter(checks_of, named), None)


def _removing(row: DeltaGenerator, name: str) -> bool:
    keys = session.services().provider_keys
    lost = "Its stored key is deleted, and a rollback cannot restore that."
    return toolbar.deleting(
        row,
        ("providers", name),
        verb="Remove",
        notes=[lost] if keys.is_stored(name) else [],
        on_delete=lambda: keys.forget(name),
    )


def _summary(endpoint: Endpoint) -> str:
    if endpoint.scripted:
        return f"{theme.SCRIPTED_BADGE} It answers by rule, inside Atlas. No real model is asked."
    address = endpoint.base_url.replace("`", "%60")
    api = endpoint.preset.label if endpoint.cloud else connection.PROTOCOLS[endpoint.protocol]
    return f"{api} at `{address}`"


def _abilities(endpoint: Endpoint) -> str:
    offered = capabilities(endpoint)
    return " ".join(
        f":blue-badge[:material/check: {label}]"
        if name in offered
        else f":gray-badge[:material/block: No {label.lower()}]"
        for name, label in LABELS.items()
    )


def _next_step(name: str) -> None:
    settings = session.settings()
    first = settings.models_of("default")[0] if "default" in settings.chains else ""
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        if ModelName.parse(first).provider == name:
            st.markdown(f"Chain default now asks **{literal(first)}**.", width="stretch")
            st.page_link("pages/chat.py", label="Start a chat", icon=":material/forum:")
        else:
            st.markdown("It is saved. Its place in each chain is yours to set.", width="stretch")
            st.page_link("pages/chains.py", label="Open Chains", icon=":material/link:")
