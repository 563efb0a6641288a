"""Sliders for a chain's retries, hedging, timeouts and breaker, on the Chains and Lab pages."""

import streamlit as st

from atlas_core.settings import (
    BreakerSettings,
    ChainSettings,
    HedgingSettings,
    RetrySettings,
    TimeoutSettings,
)
from atlas_core.settings.base import Table
from atlas_core.settings.changes import is_rate
from atlas_core.simulation.parameters import Parameter, Value, key_of
from atlas_core.ui import fields
from atlas_core.ui.save import Draft

SCHEMAS: dict[str, type[Table]] = {
    "retry": RetrySettings,
    "hedging": HedgingSettings,
    "timeouts": TimeoutSettings,
    "breaker": BreakerSettings,
    "chain": ChainSettings,
}
#: For the keys whose names say too little outside their own table.
LABELS = {
    "budget": "Retry budget",
    "enabled": "Probe and hedge",
    "max_share": "Max share hedged",
    "after": "Hedge after (s)",
}
# A slider takes None to mean that nothing is chosen.
_LEARNED = 0.0


def label(parameter: Parameter) -> str:
    """The parameter's name on a page."""
    return LABELS.get(parameter.name) or fields.label_of(SCHEMAS[parameter.table], parameter.name)


def written(parameter: Parameter, value: Value) -> str:
    """A value of the parameter, in words."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if value is None:
        return "learned"
    return f"{value * 100:g}%" if is_rate((parameter.table, parameter.name)) else f"{value:g}"


def draw(draft: Draft, chain: str | None, parameter: Parameter, *, disabled: bool = False) -> None:
    """Edit the value that applies to `chain`, which may be new, or with None the default."""
    table, name, _ = parameter
    path, field = key_of(draft.saved, chain, parameter), SCHEMAS[table].model_fields[name]
    about, inherited = field.description, field.default
    if path != (table, name) and (shared := draft.value((table, name))) is not None:
        inherited = shared
    if isinstance(inherited, bool):
        bound = draft.bind(path, default=inherited, part="slider")
        st.toggle(label(parameter), help=about, disabled=disabled, **bound)
        return

    def read(position: float) -> Value:
        return None if inherited is None and position == _LEARNED else position

    def show(value: Value) -> float:
        return _LEARNED if value is None else value

    # A chain cannot unset what the defaults set.
    values = {*parameter.steps, draft.given(path), draft.value(path)} - {None} | {inherited}
    positions = sorted(set(map(show, values)))
    st.select_slider(
        label(parameter),
        positions,
        format_func=lambda position: written(parameter, read(position)),
        help=about,
        disabled=disabled,
        **draft.bind(path, default=inherited, show=show, read=read, part="slider"),
    )
