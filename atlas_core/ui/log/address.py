"""The filters are kept in the page's address. Widgets show it, and write to it."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from atlas_core.common.durations import DAY
from atlas_core.records import log_links
from atlas_core.records.log_filter import LogFilter

#: The id of the row whose request is open in the drawer.
OPEN = "open"
_GENERATION = "log.generation"


def read(now: float) -> LogFilter:
    """With no span given, the last day; for one request, all time."""
    wanted = log_links.read_query(_parameters(), now)
    if wanted.since is None and wanted.run_id is None:
        return wanted.replace(since=max((now if wanted.until is None else wanted.until) - DAY, 0))
    return wanted


def change(**values: str | Sequence[str] | None) -> None:
    """Set parameters, or remove those that are empty, as one step of the browser's history."""
    changed = {name: value for name, value in (_parameters() | values).items() if value}
    st.query_params.from_dict(changed)
    st.session_state[_GENERATION] = st.session_state.get(_GENERATION, 0) + 1


def narrow(since: float, until: float, **others: Sequence[str]) -> None:
    change(since=log_links.format_time(since), until=log_links.format_time(until), **others)


def clear() -> None:
    change(**dict.fromkeys(st.query_params))


def mirror(name: str, value: Any, on_change: Callable[[Any], None] | None = None) -> dict[str, Any]:
    """The arguments for a widget that shows `value` and, by default, sets the parameter `name`."""
    key = f"log.{name}"
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    apply = on_change or (lambda chosen: change(**{name: chosen}))
    return {"key": key, "on_change": lambda: apply(st.session_state[key])}


def selection_key(name: str) -> str:
    """A key that is new after every change, so that a selection which has had its effect ends."""
    return f"log.{name}.{st.session_state.get(_GENERATION, 0)}"


def identity() -> tuple[object, ...]:
    """Equal for two addresses that filter alike."""
    return tuple((name, *values) for name, values in _parameters().items() if name != OPEN)


def _parameters() -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in st.query_params}
