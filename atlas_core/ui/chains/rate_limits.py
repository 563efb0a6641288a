"""Edits the rate and concurrency limits of providers and models."""

from collections.abc import Sequence

import streamlit as st

from atlas_core.common.model_name import ModelName
from atlas_core.monitoring.tiles import models_in_use
from atlas_core.resilience.limit import METRICS
from atlas_core.settings import ModelSettings, ProviderSettings
from atlas_core.settings.base import Table
from atlas_core.ui import fields, notices
from atlas_core.ui.save import Draft, KeyPath
from atlas_core.ui.text import literal

_LABELS = {"rpm": "Requests/min", "tpm": "Tokens/min", "max_concurrent": "At once"}


def draw() -> None:
    """The limits of a provider, and of each of its models that the settings name."""
    draft = Draft("limits")
    saved = draft.saved
    names = sorted(saved.all_providers, key=saved.is_scripted)
    chosen = st.selectbox(
        "Provider", names, key="limits.provider", width=280, persist_state="session"
    )
    st.caption(
        "Limits hold across all processes. A full model overflows to the next one. With none "
        "left, calls queue up to their deadline."
    )
    # A provider that was opened before stays on the page, and its changes in the draft.
    opened: list[str] = st.session_state.setdefault(draft.key("opened"), [])
    opened[:] = dict.fromkeys(name for name in (chosen, *opened) if name in names)
    used = [ModelName.parse(model) for model in models_in_use(saved)]
    for provider in opened:
        ids = [model.id for model in used if model.provider == provider]
        ids += saved.all_providers[provider].models
        left, right = st.columns(2)
        with left:
            of_provider(draft, provider)
        with right, notices.card(literal(f"Models of {provider}"), "For each model alone."):
            for model in dict.fromkeys(ids):
                st.markdown(f"**{literal(model)}**")
                of_model(draft, f"{provider}/{model}")
            if not ids:
                st.caption("No chain or pool has one of its models yet.")
    with st.bottom:
        draft.review(note="Edit limits")


def of_provider(draft: Draft, provider: str) -> None:
    """A card with the limits that all of a provider's models share."""
    with notices.card(literal(f"Limits of {provider}"), "For all of its models together."):
        _fields(draft, ("providers", provider), ProviderSettings, METRICS)


def of_model(draft: Draft, model: str, *, weighted: bool = False) -> None:
    """A row with one model's limits and, for a pool's member, its weight."""
    provider, model_id = ModelName.parse(model)
    names = ("weight", *METRICS) if weighted else METRICS
    _fields(draft, ("providers", provider, "models", model_id), ModelSettings, names)


def _fields(draft: Draft, path: KeyPath, schema: type[Table], names: Sequence[str]) -> None:
    with st.container(key=f"limits of {path}"):
        fields.table(draft, path, schema, names=names, labels=_LABELS, columns=len(names))
