"""The models of a chain or a pool: add, remove and reorder them."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from atlas_core.common.model_name import ModelName
from atlas_core.ui import format, session, theme
from atlas_core.ui.providers import catalog
from atlas_core.ui.save import Draft, KeyPath, read_only
from atlas_core.ui.text import literal

_POOL_BADGE = ":blue-badge[:material/hub: Pool]"


def of_chain(draft: Draft, chain: str) -> list[str]:
    """Draw a chain's models and pools, put them into `draft`, and return them."""
    path = ("chains", chain, "models")
    entries: list[str] = draft.value(path) or []
    for position, entry in enumerate(entries):
        with st.container(border=True):
            actions = _row(draft, entry, f":gray[{position + 1}] &nbsp; ")
        for label, icon, step in (("Up", "arrow_upward", -1), ("Down", "arrow_downward", 1)):
            actions.button(
                label,
                key=draft.key(label, entry),
                icon=f":material/{icon}:",
                type="tertiary",
                disabled=read_only() or not 0 <= position + step < len(entries),
                on_click=_move,
                args=(draft, path, entry, step),
            )
        _remover(draft, actions, path, entry)
    _adder(draft, path)
    pools = [pool for pool in draft.saved.pools if pool not in entries]
    if pools and not read_only():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            key = draft.key("pool")
            pool = st.selectbox("Pool", pools, None, key=key, placeholder="Choose a pool")
            arguments = (draft, path, "", key)
            st.button(
                "Add pool", icon=":material/add:", disabled=not pool, on_click=_add, args=arguments
            )
    return entries


def of_pool(draft: Draft, pool: str, details: Callable[[str], None]) -> list[str]:
    """As `of_chain`, for a pool's members. `details` draws what stands under each."""
    path = ("pools", pool, "models")
    members: list[str] = draft.value(path) or []
    for member in members:
        with st.container(border=True, gap="xsmall"):
            _remover(draft, _row(draft, member), path, member)
            details(member)
    _adder(draft, path)
    return members


def _row(draft: Draft, entry: str, number: str = "") -> DeltaGenerator:
    """Draw a model or a pool, and return the place for its buttons."""
    members, is_pool = draft.saved.members_of(entry), entry in draft.saved.pools
    badges = [_POOL_BADGE] if is_pool else []
    badges += [theme.SCRIPTED_BADGE] if draft.saved.is_scripted(members[0]) else []
    row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    with row.container(gap=None):
        st.markdown(f"{number}**{literal(entry)}** &nbsp; {' '.join(badges)}")
        problems = {each: problem for each in members if (problem := _problem(draft, each))}
        if is_pool or not problems:
            st.caption(literal(", ".join(members) if is_pool else _facts(entry)))
        for member, problem in problems.items():
            words = literal(f"{member}: {problem}" if is_pool else problem)
            st.markdown(f":small[:orange[:material/warning: {words}]]")
    return row.container(horizontal=True, width="content")


def _problem(draft: Draft, model: str) -> str | None:
    if ModelName.parse(model).provider not in draft.saved.all_providers:
        return "Its provider or pool was removed. Remove it here too."
    return catalog.problem(model)


def _remover(draft: Draft, place: DeltaGenerator, path: KeyPath, model: str) -> None:
    def remove() -> None:
        kept = [each for each in draft.value(path) or () if each != model]
        draft.edit({path: kept if kept or draft.given(path) else None})

    place.button(
        "Remove",
        key=draft.key("remove", model),
        icon=":material/close:",
        type="tertiary",
        disabled=read_only(),
        on_click=remove,
    )


def _facts(model: str) -> str:
    facts = session.services().providers.facts(model)
    window = f" · {format.count(facts.context_window)} tokens" if facts.context_window else ""
    return catalog.price(facts) + window


def _move(draft: Draft, path: KeyPath, model: str, step: int) -> None:
    models = draft.value(path)
    position = models.index(model)
    models.insert(max(0, position + step), models.pop(position))
    draft.edit({path: models})


def _adder(draft: Draft, path: KeyPath) -> None:
    if read_only():
        return
    models = draft.value(path) or []
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = sorted(draft.saved.all_providers, key=draft.saved.is_scripted)
        provider = st.selectbox("Provider", names, key=draft.key("provider"), width=170)
        known = [m for m in catalog.model_ids(provider) if f"{provider}/{m}" not in models]
        key = draft.key("model", provider)
        model = st.selectbox(
            "Model",
            known,
            None,
            key=key,
            placeholder="Choose, or type its id",
            accept_new_options=True,
        )
        st.button(
            "Add model",
            icon=":material/add:",
            disabled=not model,
            on_click=_add,
            args=(draft, path, f"{provider}/", key),
        )


def _add(draft: Draft, path: KeyPath, prefix: str, key: str) -> None:
    chosen, models = (st.session_state[key] or "").strip(), draft.value(path) or []
    if chosen and prefix + chosen not in models:
        draft.edit({path: [*models, prefix + chosen]})
    st.session_state[key] = None
