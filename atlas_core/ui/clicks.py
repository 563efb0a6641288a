"""Makes a double click on a button count once, whichever button the second click lands on."""

import streamlit as st

_LISTENER = """<script>
window.atlasClicks ??= window.addEventListener("click", (event) => {
    const button = event.target.closest('button:not([data-testid^="stNumberInputStep"])');
    if (button && event.detail > 1) event.stopPropagation();
}, true) ?? true;
</script>"""


def guard() -> None:
    """Call it on a page where a click puts another button in the place of the one clicked."""
    st.html(_LISTENER, unsafe_allow_javascript=True)
