"""Providers' lists of models. They load in the background, so that no page waits for one."""

from concurrent.futures import Future, wait

import streamlit as st

from atlas_core.common.model_name import ModelName
from atlas_core.errors import AtlasError
from atlas_core.providers.listing import ModelInfo
from atlas_core.providers.prices import ModelFacts
from atlas_core.ui import format, session

Listing = Future[list[ModelInfo]]

_KEPT_SECONDS = 600
_AWAITED = "catalog.awaited"


def listed(provider: str) -> list[ModelInfo] | AtlasError | None:
    """The provider's models, or why there is no list; None while it loads."""
    listing = _listing(*_cache_key(provider))
    if not listing.done():
        st.session_state.setdefault(_AWAITED, set()).add(listing)
        return None
    try:
        return listing.result()
    except AtlasError as error:
        return error


def relist(provider: str) -> None:
    """Have the next look at the provider's models ask it again."""
    _listing.clear(*_cache_key(provider))


def model_ids(provider: str) -> list[str]:
    """Every model that the provider lists, its preset suggests or the settings name."""
    settings, listing = session.settings(), listed(provider)
    suggested = session.services().providers.endpoint(provider).preset.default_model
    chained = map(ModelName.parse, settings.listed_models())
    ids = [model for owner, model in chained if owner == provider]
    ids += settings.all_providers[provider].models
    if isinstance(listing, list):
        ids += [model.id for model in listing]
    elif suggested:
        ids.append(suggested)
    return list(dict.fromkeys(ids))


def problem(model: str) -> str | None:
    """Why a call to "provider/model" is likely to fail, if it is."""
    provider, model_id = ModelName.parse(model)
    if provider not in session.settings().all_providers:
        return f"There is no provider named {provider}."
    endpoint = session.services().providers.endpoint(provider)
    if endpoint.needs_key and not endpoint.key:
        return f"{provider} has no key, so it is skipped. Add one on the Providers page."
    listing = listed(provider)
    if isinstance(listing, AtlasError):
        return f"Could not check it: {listing.user_message}"
    if endpoint.cloud:
        return None  # Its list holds only suggestions.
    # Ollama lists "name:latest" for the model that it also knows as "name".
    entry = next((m for m in listing or () if m.id in (model_id, f"{model_id}:latest")), None)
    if entry is None and listing is not None:
        return f"{provider} does not list this model. It may be misspelt or retired."
    return f"{provider} retires it on {entry.retires}." if entry and entry.retires else None


def price(facts: ModelFacts) -> str:
    if not facts.priced:
        return "Unpriced"
    if not (facts.input_price or facts.output_price):
        return "Free"
    sides = f"{format.money(facts.input_price)} in, {format.money(facts.output_price)} out"
    return f"{sides} per million tokens"


def rerun_when_listed() -> None:
    """Call it last on a page, which is then drawn again when a list that it asked for arrives."""
    if awaited := st.session_state.pop(_AWAITED, None):
        # A quick list is waited for, so that the page does not change under a click.
        if not wait(awaited, timeout=0.5).not_done:
            st.rerun()
        _watch(awaited)


@st.fragment(run_every=0.5)
def _watch(awaited: set[Listing]) -> None:
    if any(listing.done() for listing in awaited):
        st.rerun()


def _cache_key(provider: str) -> tuple[str, str, str]:
    endpoint = session.services().providers.endpoint(provider)
    return provider, endpoint.protocol, endpoint.identity


@st.cache_resource(ttl=_KEPT_SECONDS, max_entries=256, show_spinner=False)
def _listing(provider: str, protocol: str, identity: str) -> Listing:
    return session.submit(session.services().providers.list_models(provider)).outcome
