"""Keys for widgets whose value the server sets too."""

from collections.abc import Callable
from typing import Any

import streamlit as st


def showing(name: str, value: Any, *, is_right: Callable[[Any], bool] | None = None) -> str:
    """The key of a widget that holds `value`, or another value that `is_right`.

    A widget with a wrong value is replaced, and not set. The browser may send the old value once
    more with a click, and Streamlit would report that as the person's change.

    Give the widget `persist_state="session"`. Streamlit otherwise sends the value only in the first
    run, and the browser never gets it if that run is cut short.
    """
    versions: dict[str, int] = st.session_state.setdefault("widget_keys.versions", {})
    key = f"{name}.{versions[name]}" if name in versions else name
    if key in st.session_state:
        held = st.session_state[key]
        if held == value or (is_right and is_right(held)):
            return key
        versions[name] = versions.get(name, 0) + 1
        key = f"{name}.{versions[name]}"
    st.session_state[key] = value
    return key
