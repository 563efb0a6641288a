"""The form that adds a provider. A first real one takes over chain "default" from the sandbox."""

import os
from itertools import count
from typing import Any, NamedTuple

import streamlit as st

from atlas_core.providers.clouds import CLOUDS
from atlas_core.providers.endpoint import Endpoint
from atlas_core.providers.presets import CUSTOM, PRESETS, Preset
from atlas_core.services.doctor.connection import likeliest_first
from atlas_core.settings import ProviderSettings, Settings, difference
from atlas_core.settings.items import check_name
from atlas_core.ui import notices, save, session, toolbar
from atlas_core.ui.providers import cloud, connection, connection_test

#: Names the provider that was just added, for its page to offer the next step.
JUST_ADDED = "connect.just_added"
_CHOICES = {name: preset for name, preset in PRESETS.items() if name != "sandbox"} | {
    CUSTOM.name: CUSTOM
}
_EXAMPLE = "https://example.com/v1"
_EXAMPLES = {"azure": "https://RESOURCE.openai.azure.com/openai/v1"}


class _Form(NamedTuple):
    """What was typed."""

    preset: Preset
    name: str
    table: dict[str, Any]
    key: str


def draw() -> None:
    draft = save.Draft("connect")
    with notices.card("Connect a provider", "Paste a key, or point Atlas at your own server."):
        preset = _CHOICES[
            st.pills(
                "Provider",
                list(_CHOICES),
                default=next(iter(_CHOICES)),
                required=True,
                format_func=lambda name: "By URL" if name == "custom" else _CHOICES[name].label,
                key=draft.key("preset"),
                label_visibility="collapsed",
                persist_state="session",
            )
        ]
        form = _inputs(draft, preset)
        # Whatever is typed, the buttons stay where they are, so that no click misses them.
        choices, row = st.container(), st.container(horizontal=True)
        with row:
            connect = st.button("Connect", key=draft.key("connect"), type="primary")
            test = connection_test.button(draft.key("test")) or connect
        endpoint = None
        if missing := _missing(preset, form.table):
            if test:
                save.warn(f"Give its {missing} first.")
        else:
            with notices.reported():
                endpoint = _endpoint(draft, form)
        model_key = draft.key(preset.name, "model")
        model = (st.session_state.get(model_key) or "").strip() or None
        if endpoint and test:
            connection_test.run(draft.model.result(), endpoint, model)
        tested = endpoint and connection_test.latest(endpoint)
        offered = likeliest_first(endpoint, tested.listed if tested else []) if endpoint else []
        with choices:
            joined = _join_chain(draft, form.name, offered, model_key)
        if not endpoint:
            draft.model.mark_shown()
            return
        if tested and model in (None, tested.model):
            address_key = draft.key(preset.name, "address")
            connection_test.show(tested, lambda url: st.session_state.update({address_key: url}))
        if tested and tested.error:
            connect = row.button("Save anyway", help="For a server that is down just now.")
        if connect and not joined:
            save.warn("Type the id of a model for chain default, or switch that off.")
        _save(draft, endpoint, pressed=connect and joined)


def _missing(preset: Preset, table: dict[str, Any]) -> str | None:
    if preset.name in CLOUDS:
        problem = CLOUDS[preset.name].locate(ProviderSettings(), os.environ).problem
        return "region" if problem and not table.get("region") else None
    return None if preset.base_url or table.get("base_url") else "URL"


def _inputs(draft: save.Draft, preset: Preset) -> _Form:
    def key(name: str) -> str:
        return draft.key(preset.name, name)

    main, more = st.container(), st.expander("More options", type="compact")
    is_cloud = preset.name in CLOUDS
    hosted = is_cloud or (preset.needs_key and preset.base_url)
    with more if hosted else main:
        st.session_state.setdefault(key("address"), preset.base_url or "")
        address = st.text_input(
            "URL",
            key=key("address"),
            placeholder="The region's own" if is_cloud else _EXAMPLES.get(preset.name, _EXAMPLE),
            help="Up to and including the version.",
            persist_state="session",
        ).strip()
    with main if preset is CUSTOM else more, st.container(horizontal=True):
        free = _free_name(draft.saved, preset)
        name = st.text_input("Name", free, key=key("name"), persist_state="session").strip()
        protocol = preset.protocol
        if not is_cloud:  # Each of a cloud's models has its own.
            protocol = connection.choose_protocol(protocol, key("protocol"))
    with main:
        own = cloud.inputs(preset, key)
    variable = more.text_input(
        "Variable that holds the key",
        key=key("variable"),
        help="An environment variable of the server, in place of a typed key.",
        persist_state="session",
    ).strip()
    found = next((each for each in preset.key_variables if os.environ.get(each)), None)
    hint = f"Optional: {found} is set" if found else "" if preset.needs_key else "If it needs one"
    no_key = bool(variable) or not ProviderSettings.model_construct(**own).takes_key
    with more if is_cloud else main:
        typed = connection.key_input(key("key"), hint, disabled=no_key)
    table = own | {
        "preset": None if preset is CUSTOM or name == preset.name else preset.name,
        "protocol": None if protocol == preset.protocol else protocol,
        "base_url": None if address == preset.base_url else address,
        "api_key_env": variable,
    }
    given = {field: value for field, value in table.items() if value}
    return _Form(preset, name, given, "" if no_key else typed)


def _free_name(settings: Settings, preset: Preset) -> str:
    names = (preset.name if n == 1 else f"{preset.name}-{n}" for n in count(1))
    return next(name for name in names if name not in settings.all_providers)


def _endpoint(draft: save.Draft, form: _Form) -> Endpoint:
    """Put the provider into `draft`. It gets a key that an earlier one left only if asked to."""
    check_name("providers", form.name, draft.saved.all_providers)
    draft.set(("providers", form.name), form.table)
    settings, providers = draft.model.result(), session.services().providers
    typed = providers.unsaved_endpoint(settings, form.name, form.key)
    stored = typed if form.key else providers.unsaved_endpoint(settings, form.name, None)
    if stored != typed and st.checkbox(
        "Use the key that is stored from an earlier provider of this name and URL. "
        "Otherwise that key is deleted.",
        key=draft.key("stored key", form.name, typed.base_url),
    ):
        return stored
    return typed


def _join_chain(draft: save.Draft, provider: str, offered: list[str], model_key: str) -> bool:
    """Put the provider into chain "default", if wanted. False while that waits for a model."""
    settings = draft.saved
    chain = settings.chains.get("default")
    first = not chain or all(map(settings.is_scripted, settings.models_of("default")))
    chosen = st.selectbox(
        "Model",
        offered,
        None,
        key=model_key,
        placeholder=next(iter(offered), "The first that it lists, or type an id"),
        accept_new_options=True,
        persist_state="session",
    )
    label = (
        "Use it for chain default, in place of the sandbox"
        if first
        else "Add it to chain default, as the last fallback"
    )
    if not st.toggle(label, first, key=draft.key("join", first), persist_state="session"):
        return True
    if model := (chosen or next(iter(offered), "")).strip():
        before = [] if first or not chain else chain.models
        draft.set(("chains", "default", "models"), [*before, f"{provider}/{model}"])
    return bool(model)


def _save(draft: save.Draft, endpoint: Endpoint, *, pressed: bool) -> None:
    keys, last = session.services().provider_keys, toolbar.last_open("provider")

    def saved() -> None:
        last.next_name = endpoint.name
        keys.forget(endpoint.name)
        if endpoint.key and not endpoint.key_variable:
            keys.store(endpoint, endpoint.key)

    if pressed:
        st.session_state[JUST_ADDED] = endpoint.name
    edited = draft.checked()
    draft.save_if(pressed, edited, note=f"Add provider {endpoint.name}", on_save=saved)
    if edited:
        save.show_changes(difference(draft.saved, edited))
        save.warn(*save.new_budget_warnings(draft.saved, edited))
