"""The dialog in which an admin adds, changes, renames or deletes a budget."""

from functools import cache
from typing import Any
from zoneinfo import available_timezones

import streamlit as st

from atlas_core.access import Role
from atlas_core.errors import SettingsError
from atlas_core.settings.items import check_name
from atlas_core.ui import session, toolbar
from atlas_core.ui.save import Draft, KeyPath
from atlas_core.ui.text import literal

_PER = {
    "user": "Each user",
    "agent": "Each agent",
    "key": "Each gateway key",
    "run": "Each run",
    "all": "All calls together",
}
_PERIODS = {"hour": "Every hour", "day": "Every day", "month": "Every month"}


def open_editor(name: str | None) -> None:
    """Edit the budget of this name; None adds one. Closing the dialog keeps its draft."""
    title = "Edit budget" if name else "New budget"
    st.dialog(title, width="medium", on_dismiss="rerun")(_editor)(name or "")


def _editor(name: str) -> None:
    """A new budget is edited under the empty name, and moved to its own when it is saved."""
    viewer = session.authorize(Role.ADMIN)
    draft, path = Draft(f"budget.{name}"), ("budgets", name)
    if name and draft.value(path) is None:
        st.info(literal(f"There is no budget named {name} any more."))
        return
    row = st.container(horizontal=True, vertical_alignment="bottom")
    typed = row.text_input(
        "Name", name, key=draft.key("name"), placeholder="daily", persist_state="session"
    ).strip()
    if toolbar.deleting(row, path):
        return
    usual = {"per": "all", "period": "day", "timezone": "UTC"}
    if not name:
        usual |= {"per": "user", "timezone": str(viewer.zone)}
    table = _fields(draft, path, usual)
    st.caption("What has been spent in the current period counts against the cap.")
    if typed != name or draft.model.edited_paths():
        draft.set(path, None)
        draft.set(("budgets", typed), table)
        try:
            check_name("budgets", typed, draft.saved.budgets.keys() - {name})
        except SettingsError as refusal:
            draft.refuse(refusal.user_message)
        if not table.keys() & {"usd", "tokens"}:
            draft.refuse("Give it a cap in dollars, in tokens or in both.")
    draft.review(note=f"{'Edit' if name else 'Add'} budget {typed}".strip(), always=True)


def _fields(draft: Draft, path: KeyPath, usual: dict[str, str]) -> dict[str, Any]:
    """Draw the widgets, and return the budget's table without the keys that do not apply."""

    def choice(label: str, field: str, options: dict[str, str]) -> str:
        bound = draft.bind((*path, field), default=usual.get(field, ""))
        return str(st.selectbox(label, list(options), format_func=options.__getitem__, **bound))

    def known(field: str) -> list[Any]:
        """The saved value and the edited one, which a list of options must go on holding."""
        return list(filter(None, (draft.given((*path, field)), draft.value((*path, field)))))

    left, right = st.columns(2)
    with left:
        per = choice("An allowance for", "per", _PER)
    has_holders = per in ("user", "agent", "key")
    if has_holders:
        names = [name for only in known("only") for name in only]
        right.multiselect(
            f"Only these {per}s",
            list(dict.fromkeys([*names, *(draft.saved.all_agents if per == "agent" else ())])),
            placeholder="All; type a name to add it",
            accept_new_options=True,
            **draft.bind((*path, "only"), default=[], show=list, read=list),
        )
    _caps(draft, path)
    left, right = st.columns(2)
    period = zone = None
    if per != "run":
        with left:
            period = choice("Resets", "period", _PERIODS)
        with right:
            zones = (usual["timezone"], *known("timezone"), *_zones())
            zone = choice("Time zone", "timezone", dict(zip(zones, zones, strict=True)))
    targets = (*draft.saved.chains, *draft.saved.pools, *known("when_spent"))
    ways = {"": "Refuse the call"} | {target: f"Go on with {target}" for target in targets}
    choice("When it is spent", "when_spent", ways)

    table: dict[str, Any] = (draft.value(path) or {}) | {"period": period}
    for field, value, default in (("per", per, "all"), ("timezone", zone, "UTC")):
        if value != default:
            table[field] = value
    if not has_holders:
        table["only"] = None
    return {field: value for field, value in table.items() if value is not None}


def _caps(draft: Draft, path: KeyPath) -> None:
    left, right = st.columns(2)
    common: dict[str, Any] = {"value": None, "placeholder": "No cap"}
    draft.name_field((*path, "usd"), "Dollars")
    dollars = draft.bind((*path, "usd"), show=lambda usd: usd if usd is None else float(usd))
    left.number_input("Dollars", step=1.0, format="%.10g", **dollars, **common)
    draft.name_field((*path, "tokens"), "Tokens")
    right.number_input("Tokens", step=10_000, **draft.bind((*path, "tokens")), **common)


@cache
def _zones() -> list[str]:
    return ["UTC", *sorted(zone for zone in available_timezones() if "/" in zone)]
