"""The fields that only Bedrock, Vertex AI and Azure have."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from atlas_core.providers.endpoint import Endpoint
from atlas_core.providers.presets import Preset
from atlas_core.settings import ProviderSettings
from atlas_core.settings.providers import CLOUD_KEYS
from atlas_core.ui import fields, notices, save

_LABELS = {
    "region": "Region",
    "aws_profile": "AWS profile",
    "project": "Project",
    "credentials_env": "Variable with a service account",
    "entra_id": "Sign in with Entra ID",
}
_PLACEHOLDERS = {
    ("bedrock", "region"): "Such as us-east-1",
    ("vertex", "region"): "global",
    ("vertex", "project"): "That of the credentials",
}
_SIGN_INS = {
    "bedrock": "Atlas signs with its server's AWS credentials: variables, a profile or a role.",
    "vertex": "Atlas signs in with its server's default Google credentials, or a service account.",
    "azure": "Entra ID uses the server's own identity in place of a key.",
}


def inputs(preset: Preset, key: Callable[[str], str]) -> dict[str, Any]:
    """Draw the fields of a provider that is being added, and return their values."""
    values: dict[str, Any] = {}
    if names := _names(preset):
        with st.container(horizontal=True):
            for name in names:
                if name == "entra_id":
                    values[name] = st.toggle(_LABELS[name], key=key(name), persist_state="session")
                else:
                    hint = _PLACEHOLDERS.get((preset.name, name), "Optional")
                    values[name] = st.text_input(
                        _LABELS[name], key=key(name), placeholder=hint, persist_state="session"
                    ).strip()
        st.caption(_SIGN_INS[preset.name])
    return values


def draw(draft: save.Draft, endpoint: Endpoint) -> None:
    """The same fields of a saved provider."""
    if names := _names(endpoint.preset):
        with notices.card("Cloud", _SIGN_INS[endpoint.preset.name]):
            path = ("providers", endpoint.name)
            unset = ProviderSettings(entra_id=False)
            fields.table(
                draft, path, ProviderSettings, names=names, inherited=unset, labels=_LABELS
            )


def _names(preset: Preset) -> list[str]:
    return [name for name, presets in CLOUD_KEYS.items() if preset.name in presets]
