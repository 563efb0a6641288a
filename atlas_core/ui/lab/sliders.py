"""The draft: a slider for each parameter, then Apply and Roll back."""

from typing import Any

import streamlit as st

from atlas_core.access import Role
from atlas_core.settings import (
    BreakerSettings,
    ChainSettings,
    HedgingSettings,
    RetrySettings,
    TimeoutSettings,
)
from atlas_core.settings.base import Table
from atlas_core.simulation.parameters import (
    PARAMETERS,
    Overrides,
    Parameter,
    Value,
    current_values,
    edits,
)
from atlas_core.simulation.simulator import ChainConfig
from atlas_core.ui import fields, notices, save, session

_TABS = {
    "Retries": ("retry",),
    "Hedging": ("hedging", "chain"),
    "Breaker": ("breaker",),
    "Timeouts": ("timeouts",),
}
_SCHEMAS: dict[str, type[Table]] = {
    "retry": RetrySettings,
    "hedging": HedgingSettings,
    "chain": ChainSettings,
    "breaker": BreakerSettings,
    "timeouts": TimeoutSettings,
}
# These names say too little outside their own table.
_LABELS = {
    "budget": "Retry budget",
    "enabled": "Hedging",
    "max_share": "Max share hedged",
    "after": "Hedge after (s)",
}
# A slider takes None to mean that nothing is chosen.
_LEARNED = 0.0
_APPLIED = "lab.applied"


def label(parameter: Parameter) -> str:
    """The parameter's name on the page."""
    return _LABELS.get(parameter.name) or fields.label_of(_SCHEMAS[parameter.table], parameter.name)


def written(value: Value) -> str:
    """A parameter's value in words."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return "learned" if value is None else f"{value:g}"


def draw(draft: save.Draft, config: ChainConfig) -> Overrides:
    """Returns what differs from the saved settings, and puts that into `draft`."""
    saved = current_values(config)
    overrides = {}
    # Tabs keep every slider level with the figures that it moves.
    tabs = st.container(border=True).tabs(list(_TABS))
    for tables, tab in zip(_TABS.values(), tabs, strict=True):
        with tab:
            for parameter in (each for each in PARAMETERS if each.table in tables):
                key = draft.key(config.chain, parameter.name)
                value = _widget(parameter, saved[parameter], key)
                if value != saved[parameter]:
                    overrides[parameter] = value
    for path, value in edits(draft.saved, config.chain, overrides).items():
        draft.set(path, value)
    return overrides


def _widget(parameter: Parameter, saved: Value, key: str) -> Value:
    # A slider that stands at the saved value follows it.
    rested = st.session_state.get(f"{key}.saved")
    if key not in st.session_state or st.session_state[key] == rested != _position(saved):
        st.session_state[key] = _position(saved)
    st.session_state[f"{key}.saved"] = _position(saved)
    about = _SCHEMAS[parameter.table].model_fields[parameter.name].description
    common: dict[str, Any] = {"key": key, "persist_state": "session", "help": about}
    if isinstance(saved, bool):
        return st.toggle(label(parameter), **common)

    def value_at(position: float) -> Value:
        return None if None in parameter.steps and position == _LEARNED else position

    positions = sorted({_position(step) for step in (*parameter.steps, saved)})
    chosen = st.select_slider(
        label(parameter), positions, format_func=lambda at: written(value_at(at)), **common
    )
    return value_at(chosen)


def _position(value: Value) -> float:
    return _LEARNED if value is None else value


def move_to(draft: save.Draft, config: ChainConfig, overrides: Overrides) -> None:
    """Set every widget to the saved value, or to its override."""
    for parameter, value in (current_values(config) | dict(overrides)).items():
        st.session_state[draft.key(config.chain, parameter.name)] = _position(value)


def review(draft: save.Draft) -> None:
    """The draft's difference with Apply, and Roll back once it is applied."""
    settings = session.services().settings
    if not session.viewer().can(Role.ADMIN):
        st.caption("Only an admin can apply a draft.")
        return

    def remember() -> None:
        st.session_state[_APPLIED] = settings.in_force()[0]

    if (applied := st.session_state.get(_APPLIED)) == settings.in_force()[0]:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown(f"Applied as revision {applied}.", width="stretch")
            if st.button("Roll back", icon=":material/history:"):
                with notices.reported():
                    before = settings.revision(applied - 1).settings
                    save.commit(before, base=applied, note=f"Roll back to revision {applied - 1}")
                    draft.reset()
                    st.rerun()
    draft.review(note="From the lab", label="Apply", on_save=remember)
