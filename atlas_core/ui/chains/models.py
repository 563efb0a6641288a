"""The models of a chain, as a diagram, or of a pool: add, remove and reorder them."""

from collections.abc import Callable, Mapping
from functools import partial

import streamlit as st

from atlas_core.common.model_name import ModelName
from atlas_core.ui import format, session, theme
from atlas_core.ui.chains import observed
from atlas_core.ui.chains.markup import Html, swatch, tag
from atlas_core.ui.providers import catalog
from atlas_core.ui.save import Draft, KeyPath, read_only
from atlas_core.ui.text import literal


def of_chain(draft: Draft, chain: str) -> list[str]:
    """Draw a chain from first to last, and return its models, with the pools written out."""
    path = ("chains", chain, "models")
    entries: list[str] = draft.value(path) or []
    models = [model for entry in entries for model in draft.saved.members_of(entry)]
    states, answers = observed.states(models), observed.answers(chain)
    figures, editable = partial(_figures, states, answers), not read_only()
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            purpose = "Tried in this order. Shares are of the answers in the last 24 hours."
            purpose = purpose if entries else "Add the first model to try."
            st.markdown(f"**Models** &nbsp; :gray[:small[{purpose}]]", width="stretch")
            popover = st.popover("Add", icon=":material/add:") if entries and editable else None
        if editable:
            with popover or st.container():
                _adder(draft, path)
                _pool_adder(draft, path)
        with st.container(horizontal=True, key="tune-flow"):
            for entry in entries:
                # Keyed by its entry, so that the focus can follow a button as it moves.
                with st.container(
                    border=True, gap="xsmall", key=f"tune-node-{entry.encode().hex()}"
                ):
                    if entry in draft.saved.pools:
                        st.html(tag("div", "tune-pool", "Pool ", tag("b", "", entry)))
                    for model in draft.saved.members_of(entry):
                        _model(draft, model, figures(model), number=models.index(model) + 1)
                    _buttons(draft, path, entry, ordered=True)
    observed.rerun_on_change(states)
    return models


def of_pool(draft: Draft, pool: str, details: Callable[[str], None]) -> list[str]:
    """As `of_chain`, for a pool's members. `details` draws what stands under each."""
    path = ("pools", pool, "models")
    members: list[str] = draft.value(path) or []
    for member in members:
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True):
                with st.container(gap="xsmall"):
                    _model(draft, member)
                _buttons(draft, path, member, ordered=False)
            details(member)
    _adder(draft, path)
    return members


def _model(draft: Draft, model: str, *figures: Html, number: int | None = None) -> None:
    problem = _problem(draft, model)
    facts = "Scripted" if draft.saved.is_scripted(model) else "" if problem else _facts(model)
    badge = [tag("span", "tune-number", str(number))] if number else []
    name = tag("div", "tune-model", *badge, tag("b", "tune-name", model))
    st.html(tag("div", "tune", name, *figures, tag("div", "tune-note", facts)))
    if problem:
        st.markdown(f":small[:orange[:material/warning: {literal(problem)}]]")


def _figures(states: Mapping[str, str], answers: Mapping[str, int], model: str) -> Html:
    total = sum(answers.values())
    share = answers.get(model, 0) / (total or 1)
    words = f"{format.percent(share)} of answers" if total else "No answers yet"
    line = tag(
        "div", "tune-figures", swatch(theme.model_state(states[model])), tag("span", "", words)
    )
    return tag("div", "", line, tag("div", "tune-share", tag("i", "", style=f"width:{share:.1%}")))


def _problem(draft: Draft, model: str) -> str | None:
    if ModelName.parse(model).provider not in draft.saved.all_providers:
        return "Its provider or pool was removed. Remove it here too."
    return catalog.problem(model)


def _buttons(draft: Draft, path: KeyPath, entry: str, *, ordered: bool) -> None:
    """Only their icons show; the labels are for screen readers."""
    entries, name = draft.value(path), literal(entry)
    moves = {"earlier": ("arrow_back", -1), "later": ("arrow_forward", 1)} if ordered else {}
    with st.container(horizontal=True, width="content", key=f"tune-buttons-{entry.encode().hex()}"):
        for word, (icon, step) in moves.items():
            st.button(
                f"Move {name} {word}",
                key=draft.key(word, entry),
                icon=f":material/{icon}:",
                type="tertiary",
                disabled=read_only() or not 0 <= entries.index(entry) + step < len(entries),
                on_click=_move,
                args=(draft, path, entry, step),
            )
        st.button(
            f"Remove {name}",
            key=draft.key("remove", entry),
            icon=":material/close:",
            type="tertiary",
            disabled=read_only(),
            on_click=_remove,
            args=(draft, path, entry),
        )


def _remove(draft: Draft, path: KeyPath, entry: str) -> None:
    kept = [each for each in draft.value(path) or () if each != entry]
    draft.edit({path: kept if kept or draft.given(path) else None})


def _facts(model: str) -> str:
    facts = session.services().providers.facts(model)
    window = f" · {format.count(facts.context_window)} tokens" if facts.context_window else ""
    return catalog.price(facts) + window


def _move(draft: Draft, path: KeyPath, model: str, step: int) -> None:
    if model in (models := draft.value(path) or []):  # Another save may have removed it.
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
        st.selectbox(
            "Model",
            known,
            None,
            key=key,
            placeholder="Choose, or type its id",
            width=240,
            accept_new_options=True,
        )
        arguments = (draft, path, f"{provider}/", key)
        st.button("Add model", icon=":material/add:", on_click=_add, args=arguments)


def _pool_adder(draft: Draft, path: KeyPath) -> None:
    if pools := [pool for pool in draft.saved.pools if pool not in (draft.value(path) or ())]:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            key = draft.key("pool")
            st.selectbox("Pool", pools, None, key=key, placeholder="Choose a pool")
            st.button("Add pool", icon=":material/add:", on_click=_add, args=(draft, path, "", key))


def _add(draft: Draft, path: KeyPath, prefix: str, key: str) -> None:
    chosen, models = (st.session_state[key] or "").strip(), draft.value(path) or []
    if chosen and prefix + chosen not in models:
        draft.edit({path: [*models, prefix + chosen]})
    st.session_state[key] = None
