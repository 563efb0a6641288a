"""For a page whose buttons move when pressed: a double click counts once, and the focus follows."""

import streamlit as st

_SCRIPT = """<script>
window.atlasMovingButtons ??= (() => {
    let last, wanted = [];
    const keyOf = (element) => [...element?.classList ?? []].find(c => c.startsWith("st-key-"));
    window.addEventListener("click", (event) => {
        const button = event.target.closest('button:not([data-testid^="stNumberInputStep"])');
        // A browser may count a second tap as a first click. A key press has no count.
        const again = event.detail && last && event.timeStamp - last.timeStamp < 400
            && Math.hypot(event.x - last.x, event.y - last.y) < 4 && event.target !== last.target;
        last = event;
        if (button && (event.detail > 1 || again)) event.stopPropagation();
        if (button && !event.detail) {
            // The button itself or, once that is disabled, another of its row.
            const own = button.closest('[class*="st-key-"]');
            wanted = [own, own?.parentElement].map(keyOf).filter(Boolean);
        }
    }, true);
    for (const type of ["keydown", "pointerdown"]) {
        window.addEventListener(type, () => wanted = [], true);
    }
    new MutationObserver(() => {
        const focused = document.activeElement;
        if (focused !== document.body && !focused?.disabled) return;
        wanted.map(key => document.querySelector(`.${key} button:enabled`)).find(Boolean)?.focus();
    }).observe(document.body, {childList: true, subtree: true, attributeFilter: ["disabled"]});
    return true;
})();
</script>"""


def guard() -> None:
    st.html(_SCRIPT, unsafe_allow_javascript=True)
