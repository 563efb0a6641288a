"""A session's drafts, which outlast runs and pages, and the reminder that they are not saved."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from atlas_core.settings.draft import SettingsDraft
from atlas_core.ui import session
from atlas_core.ui.text import literal

_WANTED_TAB = "unsaved.tab"
_SCRIPT = (Path(__file__).parent / "assets" / "typing.js").read_text()


class Link(NamedTuple):
    """The way back to a draft's editor."""

    label: str
    page: str
    query: dict[str, str]
    #: The open one of the page's tabs, if it has any.
    tab: str | None


@dataclass(slots=True)
class KeptDraft:
    """What the session keeps of one draft."""

    model: SettingsDraft
    #: Part of every widget's key, so that a new start resets them all.
    generation: int = 0
    #: The beginning of the keys that earlier generations left in the session.
    stale_keys: tuple[str, ...] = ()
    #: Of the Save button that was drawn last.
    save_key: str = ""
    link: Link | None = None
    #: Its editor last showed unsaved changes, which need not be edits: an import is none.
    showed_changes: bool = False


@dataclass(slots=True)
class SessionDrafts:
    """A second click ends a run at its next use of Streamlit, and starts another beside it.

    So a save holds `saving`, which the new run waits for, and uses only plain objects meanwhile.
    """

    by_name: dict[str, KeptDraft] = field(default_factory=dict)
    saving: threading.RLock = field(default_factory=threading.RLock)


def drafts() -> SessionDrafts:
    """This session's drafts, once any save in progress has ended."""
    kept: SessionDrafts = st.session_state.setdefault("drafts", SessionDrafts())
    with kept.saving:
        return kept


def link_here(label: str, draft: str) -> Link | None:
    """A link to the page as it is now. A draft named "agent.coder" adds ?agent=coder to it."""
    if (page := session.page()) is None:
        return None
    query, (parameter, _, item) = st.query_params.to_dict(), draft.partition(".")
    if item:
        query[parameter] = item
    query.pop("tab", None)
    return Link(label, page, query, st.session_state.get("tab"))


def prepare() -> None:
    """Before a page: wait for a save in progress, and keep the browser from losing typed text."""
    drafts()
    if tab := st.session_state.pop(_WANTED_TAB, None):
        st.session_state["tab"] = tab
    st.html(f'<i class="atlas-script"></i><script>{_SCRIPT}</script>', unsafe_allow_javascript=True)


def remind() -> None:
    """List the unsaved changes in the sidebar. Call it after the page, which may add some."""
    changed = (k for k in drafts().by_name.values() if k.showed_changes or k.model.edited_paths())
    if links := {kept.link.label: kept.link for kept in changed if kept.link}:
        with st.sidebar.container(gap="xsmall", key="unsaved"):
            st.caption("Not saved yet")
            for label, link in links.items():
                # No page link: it would carry the open tab along in the address.
                if st.button(
                    literal(label, 60),
                    key=f"back to {label}",
                    icon=":material/edit_note:",
                    type="tertiary",
                ):
                    st.session_state[_WANTED_TAB] = link.tab
                    st.switch_page(f"pages/{link.page.lower()}.py", query_params=link.query)
