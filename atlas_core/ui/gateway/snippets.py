"""Code to copy that calls this server's gateway."""

from urllib.parse import urljoin

import streamlit as st

from atlas_core.ui import session
from atlas_core.ui.gateway.clients import snippets_for


def draw_section() -> None:
    st.subheader("Connect a program", anchor=False)
    st.caption(
        "Change its URL and key, and name a chain, or `agent/NAME`, as the model. "
        "These read the key from the variable `ATLAS_API_KEY`."
    )
    draw(first_target())


def first_target() -> str:
    chains = session.settings().chains
    return "default" if "default" in chains else next(iter(chains), "sandbox/primary")


def draw(target: str, key: str | None = None) -> None:
    """With no `key`, the snippets read one from the environment."""
    origin = urljoin(st.context.url or "http://127.0.0.1:8501", "/").removesuffix("/")
    snippets = snippets_for(origin, target, key)
    for tab, snippet in zip(st.tabs(list(snippets)), snippets.values(), strict=True):
        tab.code(snippet.code, language=snippet.language)
        if snippet.note:
            tab.caption(snippet.note)
