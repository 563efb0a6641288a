"""A provider's address, key and breaker."""

import os
from typing import cast

import streamlit as st

from atlas_core.providers.endpoint import Endpoint, resolve
from atlas_core.providers.protocols.registry import all_protocols
from atlas_core.settings import BreakerSettings, ProviderSettings, Settings
from atlas_core.settings.providers import ProtocolName
from atlas_core.ui import fields, notices, save, session
from atlas_core.ui.providers import cloud
from atlas_core.ui.text import literal

PROTOCOLS = {cast(ProtocolName, each.name): each.label for each in all_protocols()}
#: The tables of a provider that hold names and values: each one's label, and an example.
_PAIRS = {
    "headers": ("Headers", "x-team = search"),
    "headers_env": ("Secret headers, by variable", "x-signature = EU_SIGNATURE"),
    "query": ("Query", "api-version = preview"),
}


def draw(draft: save.Draft, endpoint: Endpoint, on_screen: Endpoint) -> None:
    """`endpoint` is the saved provider, and `on_screen` the one with the draft's changes."""
    notice = st.container()
    if endpoint.problem:
        with notice:
            save.warn(endpoint.problem)
    path = ("providers", endpoint.name)
    cloud.draw(draft, endpoint)
    if session.settings().all_providers[endpoint.name].takes_key:
        with notices.card("Key", _key_status(endpoint)):
            _key(draft, on_screen)
    with notices.card("Endpoint", "Clear a value to follow the preset."):
        preset = endpoint.preset
        inherited = ProviderSettings.model_construct(
            protocol=None if endpoint.cloud else preset.protocol, base_url=preset.base_url
        )
        fields.table(
            draft,
            path,
            ProviderSettings,
            names=["base_url", "protocol", "api_key_env", "preset"],
            inherited=inherited,
            labels={"base_url": "URL", "api_key_env": "Variable that holds the key"},
            columns=2,
        )
    with notices.card("Headers and query", "Sent with each request. One `name = value` a line."):
        for column, name in zip(st.columns(len(_PAIRS)), _PAIRS, strict=True):
            with column:
                _pairs(draft, (*path, name))


def _pairs(draft: save.Draft, path: save.KeyPath) -> None:
    label, example = _PAIRS[path[-1]]

    def show(pairs: dict[str, str]) -> str:
        return "\n".join(f"{name} = {value}" for name, value in pairs.items())

    def read(text: str) -> dict[str, str]:
        lines = (line.partition("=") for line in text.splitlines() if line.strip())
        return {name.strip(): value.strip() for name, _, value in lines}

    st.text_area(
        label,
        placeholder=example,
        disabled=save.read_only(),
        help=ProviderSettings.model_fields[path[-1]].description,
        **draft.bind(path, default={}, show=show, read=read),
    )


def breaker(draft: save.Draft, endpoint: Endpoint) -> None:
    with notices.card("Breaker", "For this provider. Clear a value to follow the Chains page."):
        path = ("providers", endpoint.name, "breaker")
        fields.table(draft, path, BreakerSettings, inherited=draft.saved.breaker)


def warnings(endpoint: Endpoint, on_screen: Endpoint, edited: Settings) -> list[str]:
    provider = edited.providers.get(endpoint.name)
    if provider is None:
        return []
    moved = resolve(endpoint.name, provider, os.environ, {})
    if moved.base_url == endpoint.base_url:
        return []
    if variables := [*filter(None, [moved.key_variable]), *(provider.headers_env or {}).values()]:
        return [f"The key in {name} will be sent to the new URL." for name in variables]
    if moved.sign_in:
        return ["The server's cloud credentials will be used at the new URL."]
    if endpoint.key and not endpoint.key_variable and not on_screen.key:
        return ["The stored key is not sent to a new URL. Type it again under Key."]
    return []


def choose_protocol(first: ProtocolName, key: str) -> ProtocolName:
    names = list(PROTOCOLS)
    index, label = names.index(first), PROTOCOLS.__getitem__
    return st.selectbox("Protocol", names, index, label, key=key, persist_state="session")


def key_input(key: str, hint: str, *, disabled: bool = False) -> str:
    return st.text_input(
        "API key",
        key=key,
        type="password",
        autocomplete="off",
        placeholder=hint,
        help="Stored encrypted, for this URL only, and never shown again.",
        disabled=disabled,
        persist_state="session",
    ).strip()


def typed_key(draft: save.Draft) -> str:
    """What is in the box for a new key."""
    return str(st.session_state.get(_key_box(draft), "")).strip()


def _key_box(draft: save.Draft) -> str:
    return draft.key("key", len(_saved_keys(draft)))


def _saved_keys(draft: save.Draft) -> list[str]:
    """The address of each key that was saved from this draft. One more empties the box."""
    addresses: list[str] = st.session_state.setdefault(draft.key("saved keys"), [])
    return addresses


def _key(draft: save.Draft, on_screen: Endpoint) -> None:
    keys, name = session.services().provider_keys, on_screen.name
    confirmations, saved_keys = notices.confirmations(), _saved_keys(draft)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = key_input(_key_box(draft), "Paste a new key")
        store = st.button("Save key", key=draft.key("save key"))
        forget = False
        if keys.is_stored(name):
            with st.popover("Remove key", type="tertiary", key=draft.key("remove key")):
                st.markdown(literal(f"Delete the stored key of {name}? Nothing can restore it."))
                forget = st.button("Delete the key", type="primary", key=draft.key("forget"))
    with notices.reported():
        if store and key:
            keys.store(on_screen, key)
            saved_keys.append(on_screen.base_url)
            words = f"The key of {name} is saved, for {on_screen.base_url}."
        elif forget:
            keys.forget(name)
            words = f"The key of {name} is removed."
        else:
            return
        confirmations.append((words, ":material/check_circle:"))
        st.rerun()


def _key_status(endpoint: Endpoint) -> str:
    named = session.settings().all_providers[endpoint.name].api_key_env
    if endpoint.key_variable:
        rank = "A typed key is used only without it" if named else "A typed key would replace it"
        return f"From the variable {literal(endpoint.key_variable)}. {rank}."
    if endpoint.key:
        return "A key is stored, encrypted."
    if endpoint.sign_in:
        return "None is needed. A key typed here would replace the server's cloud credentials."
    if not endpoint.needs_key:
        return "None is set. Add one if the server asks for it."
    variable = named or endpoint.preset.key_variables[0]
    return f"None is set, so its models are skipped. Type one, or set {literal(variable)}."
