"""A provider's models, with their prices and windows."""

import streamlit as st

from atlas_core.errors import AtlasError
from atlas_core.settings import ModelSettings
from atlas_core.ui import fields, format, notices, save, session
from atlas_core.ui.providers import catalog
from atlas_core.ui.text import literal

_MOST_ROWS = 50
_LABELS = {
    "base_model": "Base model (provider/model)",
    "input_price": "Input price ($ per million)",
    "output_price": "Output price ($ per million)",
    "cached_input_price": "Cached input price ($ per million)",
}


def draw(draft: save.Draft, provider: str) -> None:
    ids = catalog.model_ids(provider)
    with notices.card("Models", "Prices are in dollars per million tokens."):
        listing = catalog.listed(provider)
        if isinstance(listing, AtlasError):
            save.warn(f"There is no list of models: {listing.user_message}")
        elif listing is None:
            st.caption("Asking for its models…")
        if ids:
            _table(provider, ids)
    purpose = "Yours overrule the price list. Under a dollar budget, an unpriced model is skipped."
    with notices.card("Set a price", purpose):
        chosen = st.selectbox(
            "Model to price",
            ids,
            None,
            key=f"priced.{provider}",
            placeholder="Choose, or type its id",
            accept_new_options=True,
        )
        # Models that were opened before stay on the page, with their changes.
        opened: list[str] = st.session_state.setdefault(draft.key("opened"), [])
        if (model := (chosen or "").strip()) and model not in opened:
            opened.insert(0, model)
        for model in opened:
            now = catalog.price(session.services().providers.facts(f"{provider}/{model}"))
            st.markdown(f"**{literal(model)}** &nbsp; :gray[{literal(now)}]")
            path = ("providers", provider, "models", model)
            fields.table(draft, path, ModelSettings, labels=_LABELS)


def _table(provider: str, ids: list[str]) -> None:
    if len(ids) > 10:
        wanted = st.text_input("Search models", key=f"search.{provider}", icon=":material/search:")
        ids = [model for model in ids if wanted.strip().lower() in model.lower()]
    rows = [_row(provider, model) for model in ids[:_MOST_ROWS]]
    st.dataframe(rows, hide_index=True, alt="The provider's models")
    if len(ids) > _MOST_ROWS:
        st.caption(f"The first {_MOST_ROWS} of {len(ids):,}. Search to find another.")


def _row(provider: str, model: str) -> dict[str, str]:
    name = f"{provider}/{model}"
    facts = session.services().providers.facts(name)
    settings = session.settings()
    chains = [chain for chain in settings.chains if name in settings.models_of(chain)]
    return {
        "Model": model,
        "Input": format.money(facts.input_price),
        "Output": format.money(facts.output_price),
        "Context window": format.count(facts.context_window),
        "In chains": ", ".join(chains),
    }
