"""What surrounds every page: logo, navigation, the check of its role, and its errors."""

import logging
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from atlas_core.access import Role
from atlas_core.common import paths
from atlas_core.errors import AtlasError
from atlas_core.ui import notices, save, session, unsaved
from atlas_core.ui.access import account, handover

_ASSETS = Path(__file__).parent / "assets"
_PAGES_WITH_SETTINGS = ("Alerts", "Budgets", "Providers", "Chains", "Agents")
_DATABASE_AWAY = (
    "Atlas cannot reach its database. Gateway calls without a budget go on, and are logged when "
    "it is back. Until then nothing can be saved, and calls under a budget are refused."
)

# A fragment that refreshes itself would print a traceback each time, all through an outage.
logging.getLogger("streamlit.error_util").addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], AtlasError))
)


class PageSpec(NamedTuple):
    #: Names the script in pages/ and the address.
    name: str
    section: str
    icon: str
    role: Role


PAGES = (
    PageSpec("chat", "", "forum", Role.USER),
    PageSpec("health", "Operate", "monitor_heart", Role.OPERATOR),
    PageSpec("log", "Operate", "receipt_long", Role.OPERATOR),
    PageSpec("alerts", "Operate", "notifications", Role.OPERATOR),
    PageSpec("budgets", "Operate", "savings", Role.USER),
    PageSpec("spend", "Operate", "payments", Role.USER),
    PageSpec("lab", "Operate", "science", Role.OPERATOR),
    PageSpec("providers", "Configure", "cloud", Role.ADMIN),
    PageSpec("chains", "Configure", "link", Role.ADMIN),
    PageSpec("agents", "Configure", "smart_toy", Role.ADMIN),
    PageSpec("gateway", "Configure", "key", Role.ADMIN),
    PageSpec("access", "Configure", "group", Role.ADMIN),
)


def draw() -> None:
    st.set_page_config(page_icon=_ASSETS / "mark.svg", layout="wide")
    st.logo(_ASSETS / "logo.svg", icon_image=_ASSETS / "mark.svg", size="large")
    st.html(_ASSETS / "style.css")
    viewer = session.viewer()
    sections: dict[str, list[st.Page]] = {}
    roles = {}
    for entry in PAGES:
        script = paths.ROOT / "pages" / f"{entry.name}.py"
        if script.exists():
            # A page above the viewer's role keeps its address, so that a link to it explains.
            page = st.Page(
                script,
                title=entry.name.capitalize(),
                icon=f":material/{entry.icon}:",
                default=entry.name == "chat",
                visibility="visible" if viewer.can(entry.role) else "hidden",
            )
            sections.setdefault(entry.section, []).append(page)
            roles[page.title] = entry.role
    page = st.navigation(sections, position="sidebar" if viewer.role else "hidden", expanded=True)
    if not viewer.role:
        account.sign_in_page(viewer)
        return
    if viewer.signed_in:
        with st.sidebar:
            account.badge(viewer)
    st.set_page_config(page_title=f"{page.title} · Atlas")
    session.note_page(page.title)
    unsaved.prepare()
    notices.show_confirmations()
    # Always a container, so that the page below keeps its place when the warning comes and goes.
    banner = st.empty()
    if session.database_is_away():
        banner.warning(_DATABASE_AWAY, icon=":material/database_off:")
    elif viewer.signed_in and viewer.can(Role.ADMIN) and page.title in ("Chat", "Access"):
        with banner.container(), notices.reported():
            handover.draw(can_hide=page.title == "Chat")
    elif save.read_only() and viewer.can(Role.ADMIN) and page.title in _PAGES_WITH_SETTINGS:
        with banner.container(), notices.reported():
            save.file_notice()
    with notices.reported():
        session.authorize(roles[page.title])
        page.run()
    unsaved.remind()


def explain(failure: Exception) -> bool:
    """Show what a page, a fragment or a callback raised. A bug's traceback goes to the terminal."""
    if isinstance(failure, AtlasError):
        notices.error(failure)
    else:
        st.error(
            "Atlas could not draw this. Reload the page; the server's output has the details.",
            icon=":material/error:",
        )
    return True
