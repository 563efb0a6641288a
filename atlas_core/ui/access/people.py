"""The grants to people, groups and domains, with the form that adds one."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from atlas_core.access import ROLES, Role
from atlas_core.access.sign_in import Oidc, SignIn
from atlas_core.records.access import Grant, Kind
from atlas_core.ui import format, notices, session
from atlas_core.ui.text import literal, naming, plain

_KINDS: dict[Kind, str] = {"person": "Person", "group": "Group", "domain": "E-mail domain"}
_EXAMPLES = {"person": "name@example.com", "group": "on-call", "domain": "example.com"}
_RIGHTS = {
    Role.USER: "Chat, their own conversations and their own budget",
    Role.OPERATOR: "Also health, log, alerts, lab and drains",
    Role.ADMIN: "Also settings, providers, keys and roles",
}
_SHOWN = 25
_REMOVED = "access.removed"


def draw() -> None:
    sign_in = session.sign_in()
    if sign_in is None:
        notices.empty(
            "No sign-in yet",
            "You are an admin, and so is whoever has the link with the token. For a team, set "
            "ATLAS_URL, ATLAS_ADMINS and your identity provider's variables: see docs/team.md.",
            icon=":material/lock_open:",
        )
        return
    left, right = st.columns([2, 1], gap="medium")
    with right:
        _form()
    with left:
        _listing(sign_in)


def _form() -> None:
    with notices.card("Give a role", "Signing in grants nothing by itself."):
        kind = st.segmented_control(
            "To", list(_KINDS), default="person", required=True, format_func=_KINDS.__getitem__
        )
        with st.form("access.grant", border=False):
            name = st.text_input("Name", placeholder=_EXAMPLES[kind])
            captions = [_RIGHTS[role] for role in ROLES]
            role = st.radio("Role", ROLES, format_func=lambda role: role.title, captions=captions)
            submitted = st.form_submit_button("Give the role", type="primary")
        if submitted:
            with notices.reported():
                _give(kind, session.services().access.names_in(kind, name), role)


def _listing(sign_in: SignIn) -> None:
    how = "OpenID Connect" if isinstance(sign_in.method, Oidc) else "your reverse proxy"
    purpose = f"People sign in through {how}, and hold the highest role that applies to them."
    # A removed grant keeps its row, and no change moves one: a second click hits no other.
    given = {(grant.kind, grant.name): grant for grant in session.services().access.grants()}
    for holder in given.keys() & _removed().keys():
        del _removed()[holder]
    grants = [grant for _, grant in sorted((_removed() | given).items())]
    has_groups = any(kind == "group" for kind, _ in given)
    with notices.card("Who has a role", purpose):
        if len(grants) > _SHOWN:
            wanted = st.text_input("Find a name", icon=":material/search:").strip().lower()
            grants = [grant for grant in grants if wanted in grant.name.lower()]
        for name in sorted(sign_in.admins):
            with _row(name, "Person · named in ATLAS_ADMINS"):
                st.badge(Role.ADMIN.title, icon=":material/lock:", color="gray")
        for grant in grants[:_SHOWN]:
            if (grant.kind, grant.name) in given:
                _grant(grant)
            else:
                _removed_grant(grant, has_groups=has_groups)
        if len(grants) > _SHOWN:
            st.caption(f"And {len(grants) - _SHOWN:,} more.")


def _removed() -> dict[tuple[Kind, str], Grant]:
    """What the viewer has removed in this session."""
    removed: dict[tuple[Kind, str], Grant] = st.session_state.setdefault(_REMOVED, {})
    return removed


def _row(name: str, about: str) -> DeltaGenerator:
    """Returns the place for its controls."""
    row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    with row.container(gap=None):
        plain(name)
        plain(about, muted=True)
    return row.container(horizontal=True, vertical_alignment="center", width="content", wrap=False)


def _grant(grant: Grant) -> None:
    when, held = format.moment(grant.time, session.viewer().zone), Role[grant.role.upper()]
    about = f"{_KINDS[grant.kind]} · by {grant.author}, {when}"
    if higher := _inherited(grant, above=held):
        about += f". Has {higher}."
    # With the time in it, so that the box follows a change that another admin makes.
    key = f"access.{grant.kind}.{grant.time}.{grant.name}"
    with _row(grant.name, about):
        role = st.selectbox(
            f"Role of {literal(grant.name)}",
            ROLES,
            ROLES.index(held),
            lambda role: role.title,
            key=key,
            label_visibility="collapsed",
            width=130,
        )
        label = naming("Remove", grant.name)
        st.button(
            label, key=f"remove.{key}", type="tertiary", width=60, on_click=_remove, args=(grant,)
        )
    # Not in on_change, which Streamlit may also call for a box that has left the page.
    if role != held:
        _give(grant.kind, [grant.name], role)


def _removed_grant(grant: Grant, *, has_groups: bool) -> None:
    about = f"The {grant.role} role is removed."
    if kept := _inherited(grant, above=Role.NONE):
        about += f" Still has {kept}."
    elif grant.kind != "person":
        about += " Roles that its people have in other ways remain."
    elif has_groups:
        about += " A group may still give them one."
    with _row(grant.name, about):
        key = f"undo.{grant.kind}.{grant.name}"
        undone = st.button(naming("Undo", f"the removal of {grant.name}"), key=key, width=130)
        st.markdown(":gray[Removed]", width=60, wrap=False)
    if undone:
        _give(grant.kind, [grant.name], Role[grant.role.upper()])


def _inherited(grant: Grant, *, above: Role) -> str:
    """Such as "the user role through domain example.com"; empty where there is no higher one."""
    if grant.kind != "person":
        return ""
    role, source = session.services().access.inherited(grant.name)
    return f"the {role.label} role through {source}" if role > above else ""


def _give(kind: Kind, names: list[str], role: Role) -> None:
    with notices.reported():
        for name in names:
            session.services().access.grant(kind, name, role)
        notices.confirm(f"The {role.label} role is given to {', '.join(names)}.")
        st.rerun()


def _remove(grant: Grant) -> None:
    # First, because a second click ends this run at its next use of the session.
    removed = _removed()
    if last := session.services().access.remove(grant):
        removed[grant.kind, grant.name] = last
