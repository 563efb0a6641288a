"""Keeps the second half of a double click from a button that has just moved under the pointer."""

import streamlit as st

_LISTENER = """<script>
window.atlasClicks ??= window.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (event.detail < 2) window.atlasClicked = button;
    else if (button && button !== window.atlasClicked) event.stopPropagation();
}, true) ?? true;
</script>"""


def guard() -> None:
    """Call it on a page where a click puts another button in the place of the one clicked."""
    st.html(_LISTENER, unsafe_allow_javascript=True)
