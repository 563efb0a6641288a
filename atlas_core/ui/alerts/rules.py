"""Which rules are on, and their thresholds. Operators read them; admins change them."""

from typing import Any

import streamlit as st

from atlas_core.access import Role
from atlas_core.monitoring.alerts.rules import RULES
from atlas_core.settings import AlertSettings
from atlas_core.settings.changes import is_rate
from atlas_core.ui import fields, save, session
from atlas_core.ui.text import literal

_THRESHOLDS = {
    "error_rate": {"error_rate": "Error rate", "min_requests": "Minimum requests"},
    "user_errors": {"user_errors_per_hour": "User errors allowed per hour"},
    "loops": {"loops_per_hour": "Loops allowed per hour"},
}


def draw() -> None:
    editable = session.authorize(Role.OPERATOR).can(Role.ADMIN)
    draft = save.Draft("alert rules")
    saved = draft.saved.alerts
    if not editable:
        st.caption("An admin can change these.")
    editable = editable and not save.read_only()
    grid = st.grid(3, min_column_width=280)
    for rule in sorted(RULES.values(), key=lambda rule: rule.name not in _THRESHOLDS):
        with grid.container(border=True, height="stretch", gap="xsmall"):
            st.toggle(
                f"**{literal(rule.label)}**", disabled=not editable, **_switch(draft, rule.name)
            )
            st.caption(literal(rule.condition))
            labels = _THRESHOLDS.get(rule.name, {})
            if labels and editable:
                names = list(labels)
                fields.table(
                    draft,
                    ("alerts",),
                    AlertSettings,
                    names=names,
                    labels=labels,
                    columns=len(names),
                )
            else:
                for name, label in labels.items():
                    value = getattr(saved, name)
                    shown = f"{value * 100:g}%" if is_rate(("alerts", name)) else f"{value:,}"
                    st.markdown(f"{label}: **{shown}**")
    with st.bottom:
        draft.review(note="Edit alert rules")


def _switch(draft: save.Draft, rule: str) -> dict[str, Any]:
    """Binds a toggle to whether `rule` is absent from the list of those that are off."""
    path = ("alerts", "off")

    def read(on: bool) -> list[str]:
        off, saved = set(draft.value(path) or ()), draft.given(path) or []
        off = off - {rule} if on else off | {rule}
        return saved if off == set(saved) else sorted(off)

    return draft.bind(path, default=[], show=lambda off: rule not in off, read=read, part=rule)
