"""The audit trail, newest first."""

from html import escape

import streamlit as st

from atlas_core.ui import format, session
from atlas_core.ui.access import audit_wording

_PAGE = 50
_CURSORS = "access.trail"


def draw() -> None:
    zone = session.viewer().zone
    cursors: list[int] = st.session_state.setdefault(_CURSORS, [])
    before = cursors[-1] if cursors else None
    page = session.services().access.audit_trail(limit=_PAGE, before=before)
    entries = (
        f'<p><span class="atlas-muted">{format.moment(entry.time, zone, seconds=True)} · '
        f"{escape(entry.author)}</span><br>"
        + "<br>".join(map(escape, audit_wording.sentences(entry, page.saves.get(entry.id))))
        + "</p>"
        for entry in page.entries
    )
    st.caption("Every change to settings, keys and roles, from any process. Nothing is pruned.")
    # Above the entries, so that a second click finds the same button in the same place.
    if cursors or page.older:
        row = st.container(horizontal=True)
        if row.button("Newer", icon=":material/chevron_left:", disabled=not cursors) and cursors:
            cursors.pop()
            st.rerun()
        older = row.button("Older", icon=":material/chevron_right:", disabled=not page.older)
        if older and page.older:
            cursors.append(page.older)
            st.rerun()
    st.html(f'<div class="atlas-text">{"".join(entries)}</div>')
