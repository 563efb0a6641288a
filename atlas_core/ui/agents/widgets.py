"""Widgets that the editors of agents and of MCP servers share."""

from collections.abc import Iterable

import streamlit as st

from atlas_core.ui.save import Draft, KeyPath, read_only


def names(
    draft: Draft, path: KeyPath, label: str, offered: Iterable[str], *, placeholder: str, help: str
) -> list[str]:
    """Edit a list of tools' names; others than those offered can be typed."""
    return st.multiselect(
        label,
        list(dict.fromkeys([*offered, *(draft.given(path) or ()), *(draft.value(path) or ())])),
        accept_new_options=True,
        placeholder=placeholder,
        help=help,
        disabled=read_only(),
        **draft.bind(path, default=[], show=list, read=list),
    )
