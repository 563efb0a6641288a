"""The settings' revisions: what each changed, and the way back to it."""

import streamlit as st

from atlas_core.records.operations import Revision
from atlas_core.ui import format, notices, save, session
from atlas_core.ui.text import literal

_LISTED = 15


def draw() -> None:
    settings, zone = session.services().settings, session.viewer().zone
    recent = settings.recent(_LISTED)
    left, right = st.columns(2)
    with left, notices.card("Revisions", "Every save, from a page or a file. None is ever lost."):
        rows = [
            {
                "Revision": revision.number,
                "Saved": format.moment(revision.time, zone),
                "By": revision.author,
                "Note": revision.note,
            }
            for revision in recent
        ]
        st.dataframe(rows, hide_index=True, height="content", alt="The latest revisions")
    draft = save.Draft("rollback")
    with right, notices.card("Look at one", "See what it changed, and roll back to it."):
        # Its greatest value is no part of the box, which would start afresh at every save.
        key = draft.key("revision")
        st.session_state.setdefault(key, recent[0].number)
        number = st.number_input("Revision", 1, key=key, width=200, persist_state="session")
        with notices.reported():
            _revision(draft, settings.revision(number))
    with st.bottom:
        note = f"Roll back to revision {number}"
        draft.review(note=note, title=note)


def _revision(draft: save.Draft, revision: Revision) -> None:
    settings, number = session.services().settings, revision.number
    restored, wanted = (
        settings.with_key_budgets(revision.settings, draft.saved),
        draft.key("wanted"),
    )
    if restored.to_dict() == draft.saved.to_dict():
        st.caption("These settings are in force.")
        st.session_state.pop(wanted, None)
    elif st.button(
        f"Roll back to revision {number}", icon=":material/history:", disabled=save.read_only()
    ):
        st.session_state[wanted] = number
    if st.session_state.get(wanted) == number:
        draft.replace(restored, restores=number)
    when = format.moment(revision.time, session.viewer().zone)
    st.caption(literal(f"Saved by {revision.author} on {when}:"))
    save.show_changes(settings.changes_in(revision))
