"""The row above an editor of named items, such as chains or agents: choose, add and delete.

An item's editor names its draft after the address's parameter and the item, as in "chain.cheap".
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from atlas_core.errors import SettingsError
from atlas_core.settings import difference
from atlas_core.settings.items import ITEM_TABLES, check_name, plan_removal, replacements
from atlas_core.ui import notices, session, widget_keys
from atlas_core.ui.save import Draft, KeyPath, read_only, show_changes, warn
from atlas_core.ui.text import literal

_PARAMETERS = {table: word.split()[-1] for table, word in ITEM_TABLES.items()}
_TABLES = {parameter: table for table, parameter in _PARAMETERS.items()}
_ASKED_BY_NAME = "Programs and gateway clients that ask for it by name will get an error."


@dataclass(slots=True)
class OpenItem:
    """The item that a page showed last."""

    name: str | None = None
    was_saved: bool = False
    #: What this session has just added, or renamed it to. The next run opens that.
    next_name: str | None = None
    #: The name that was deleted or renamed last. A second click or Back may still send it.
    gone: str | None = None


def last_open(parameter: str) -> OpenItem:
    item: OpenItem = st.session_state.setdefault(f"{parameter}.open", OpenItem())
    return item


def current(parameter: str, saved: Collection[str], first: str | None) -> str | None:
    """The name in the address, or else the one that was open, or else `first`.

    An item that was deleted while it was open stays only if it has unsaved edits.
    """
    last = last_open(parameter)
    if last.gone and last.gone not in saved and st.query_params.get(parameter) == last.gone:
        del st.query_params[parameter]
    name = st.query_params.get(parameter) or (last.name if last.was_saved else None) or first
    if last.next_name:
        name = st.query_params[parameter] = last.next_name
        last.gone = last.name
    elif name and name == last.name and last.was_saved and name not in saved:
        if Draft(f"{parameter}.{name}").model.removed():
            return name
        st.toast(literal(f"There is no {ITEM_TABLES[_TABLES[parameter]]} named {name} any more."))
        close(parameter)
        name, last.gone = first, name
    if name and name != first and st.query_params.get(parameter) != name:
        st.query_params[parameter] = name
    last.name, last.was_saved, last.next_name = name, name in saved, None
    return name


def choose(parameter: str, label: str, saved: list[str], *, longest: int = 64) -> str | None:
    """Draw the list and New, and return the open name. One not among `saved` begins a new item."""
    name = current(parameter, saved, next(iter(saved), None))
    if name is not None:
        chosen = widget_keys.showing(f"{parameter}.chosen", name)
        st.selectbox(
            label,
            list(dict.fromkeys([*saved, name])),
            key=chosen,
            persist_state="session",
            width=280,
            on_change=lambda: st.query_params.update({parameter: st.session_state[chosen]}),
        )
    if read_only():
        return name
    # A new key closes the popover once its name is open.
    key = f"{parameter}.new.{name}"
    with st.popover(f"New {parameter}", icon=":material/add:", key=f"{key}.popover"):
        if new := ask_name(_TABLES[parameter], saved, "Create", key=key, longest=longest):
            st.query_params[parameter], last_open(parameter).gone = new, None
            st.rerun()
    if name is not None and name not in saved:
        draft = Draft(f"{parameter}.{name}")

        def cancel() -> None:
            draft.reset()
            close(parameter)

        st.button("Cancel", icon=":material/close:", key=draft.key("cancel"), on_click=cancel)
    return name


def ask_name(
    table: str,
    taken: Collection[str],
    action: str,
    *,
    key: str,
    label: str = "Name",
    longest: int = 64,
) -> str | None:
    """A form for an item's name. Returns the name in the run that submits a usable one."""
    with st.form(f"{key}.form", border=False):
        name = st.text_input(label, key=key, max_chars=longest).strip()
        if st.form_submit_button(action, type="primary"):
            try:
                check_name(table, name, taken)
                return name
            except SettingsError as refusal:
                notices.error(refusal)
    return None


def close(parameter: str) -> None:
    """Go back to the first saved item."""
    last_open(parameter).name = None
    st.query_params.pop(parameter, None)


def deleting(
    row: DeltaGenerator,
    item: KeyPath,
    *,
    verb: str = "Delete",
    notes: Iterable[str] = (),
    on_delete: Callable[[], object] | None = None,
) -> bool:
    """Draw Delete in `row`. Once it is pressed, draw who uses the item, and ask.

    `notes` are further plain sentences for the question, and `on_delete` uses no Streamlit.
    Returns whether the question is showing, in which case the editor draws nothing more.
    """
    table, name = item
    word, draft = ITEM_TABLES[table], Draft(f"delete.{table}.{name}")
    asked = draft.key("asked")
    if draft.given(item) is None or read_only():
        st.session_state.pop(asked, None)
        return False
    if row.button(verb, icon=":material/delete:", key=draft.key("ask")):
        st.session_state[asked] = True
    if asked not in st.session_state:
        return False
    editor = Draft(f"{_PARAMETERS[table]}.{name}")

    def deleted() -> None:
        editor.reset()
        if on_delete:
            on_delete()

    with notices.card(literal(f"{verb} {word} {name}?"), "A rollback on Chains restores it."):
        by_name = [_ASKED_BY_NAME] if table in ("chains", "pools", "agents") else []
        is_ready = _show_uses(draft, item, [*notes, *by_name])
        edited = draft.checked() if is_ready else None
        if edited:
            with st.expander("The changes", type="compact"):
                show_changes(difference(draft.saved, edited))
        with st.container(horizontal=True):
            pressed = st.button(
                f"{verb} {word}", key=draft.key("save"), type="primary", disabled=not edited
            )
            st.button("Keep it", key=draft.key("keep"), on_click=draft.reset)
        draft.save_if(pressed, edited, note=f"{verb} {word} {name}", on_save=deleted)
    return True


def _show_uses(draft: Draft, item: KeyPath, notes: list[str]) -> bool:
    """Put the removal into `draft`, and return whether nothing is left that needs the item."""
    saved, place, replacement = draft.saved, st.container(), None
    if dependents := plan_removal(saved, item).dependents:
        replacement = st.selectbox(
            "Use this in its place",
            replacements(saved, item),
            None,
            key=draft.key("replacement"),
            placeholder="Choose, or type provider/model",
            accept_new_options=True,
            width=420,
        )
        if not replacement:
            who = ", ".join(dependents)
            st.caption(literal(f"Choose a replacement, or first change or delete {who}."))
    removal = plan_removal(saved, item, replacement)
    for path, value in removal.changes.items():
        draft.set(path, value)
    # The keys that lose it are named even while the rest cannot be saved.
    table, name = item
    rest = {other: each for other, each in getattr(saved, table).items() if other != name}
    after = draft.preview() or saved.model_copy(update={table: rest})
    with place:
        if sentences := [*removal.uses, *notes]:
            st.markdown("\n".join(f"- {literal(sentence)}" for sentence in sentences))
        warn(*session.services().settings.side_effects(after))
    return bool(replacement or not dependents)
