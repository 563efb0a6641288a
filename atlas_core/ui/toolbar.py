"""The row above an editor of named items, such as chains or agents: choose, add and delete."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from atlas_core.settings.draft import ITEM_TABLES
from atlas_core.ui.save import Draft, KeyPath, read_only


def choose(parameter: str, label: str, saved: list[str], *, longest: int = 64) -> str | None:
    """The name in the address. One that is not among the `saved` begins a new item."""
    name = st.query_params.get(parameter) or next(iter(saved), None)

    def open_item(key: str) -> None:
        if chosen := st.session_state[key].strip():
            st.query_params[parameter] = chosen

    if name is not None:
        key = f"{parameter}.chosen"
        st.session_state[key] = name
        options = list(dict.fromkeys([*saved, name]))
        st.selectbox(label, options, key=key, width=280, on_change=open_item, args=(key,))
    if read_only():
        return name
    # A new key closes the popover once its name is open.
    key = f"{parameter}.new.{name}"
    with (
        st.popover(f"New {parameter}", icon=":material/add:", key=f"{key}.popover"),
        st.form(f"{key}.form", clear_on_submit=True, border=False),
    ):
        st.text_input("Name", key=key, max_chars=longest)
        st.form_submit_button("Create", type="primary", on_click=open_item, args=(key,))
    if name is not None and name not in saved:
        st.button("Cancel", icon=":material/close:", on_click=close, args=(parameter,))
    return name


def close(parameter: str) -> None:
    """Go back to the first saved item."""
    st.query_params.pop(parameter, None)


def old_deleting(draft: Draft, row: DeltaGenerator) -> bool:
    """Draw Delete, and say whether it was chosen since the last Save or Discard."""
    if not read_only() and row.button("Delete", icon=":material/delete:"):
        st.session_state[draft.key("deleted")] = True
    return draft.key("deleted") in st.session_state


def deleting(row: DeltaGenerator, item: KeyPath) -> bool:
    """Draw Delete in `row`, and below it the question once it is pressed.

    Returns whether the question is showing, in which case the editor draws nothing more.
    """
    table, name = item
    word, draft = ITEM_TABLES[table], Draft(f"delete.{table}.{name}")
    if draft.given(item) is None or read_only():
        return False
    if row.button("Delete", icon=":material/delete:", key=draft.key("ask")):
        st.session_state[draft.key("asked")] = True
    if draft.key("asked") not in st.session_state:
        return False
    draft.set(item, None)
    draft.review(note=f"Delete {word} {name}", label=f"Delete {word}", on_save=lambda: close(word))
    return True
