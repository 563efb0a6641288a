"""The filters are kept in the page's address. Widgets show it, and write to it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from atlas_core.common.durations import DAY
from atlas_core.records import log_links
from atlas_core.records.log_filter import LogFilter

#: The id of the row whose request is open in the drawer.
OPEN = "open"
_GENERATION, _HELD = "log.generation", "log.held"


def read(now: float) -> LogFilter:
    """With no span given, the last day; for one request, all time."""
    wanted = log_links.read_query(_parameters(), now)
    if wanted.since is None and wanted.run_id is None:
        return wanted.replace(since=max((now if wanted.until is None else wanted.until) - DAY, 0))
    return wanted


def change(**values: str | Sequence[str] | None) -> None:
    """Set parameters, or remove those that are empty, as one step of the browser's history."""
    st.query_params.from_dict(_changed(values))
    st.session_state[_GENERATION] = st.session_state.get(_GENERATION, 0) + 1


def link(**values: str | Sequence[str] | None) -> str:
    """The address that `change` would lead to, with no request open unless it names one."""
    return f"?{urlencode(_changed({OPEN: None} | values), doseq=True)}"


def narrow(since: float, until: float, **others: Sequence[str]) -> None:
    change(since=log_links.format_time(since), until=log_links.format_time(until), **others)


def clear() -> None:
    change(**dict.fromkeys(st.query_params))


def hold() -> None:
    """Keep the events that are shown through the next run, so that the reader keeps their place."""
    st.session_state[_HELD] = True


def is_held() -> bool:
    return bool(st.session_state.pop(_HELD, False)) or OPEN in st.query_params


def close_request() -> None:
    change(**{OPEN: None})
    hold()


def mirror(name: str, value: Any, on_change: Callable[[Any], None] | None = None) -> dict[str, Any]:
    """The arguments for a widget that shows `value` and, by default, sets the parameter `name`."""
    key = f"log.{name}"
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    apply = on_change or (lambda chosen: change(**{name: chosen}))
    return {"key": key, "on_change": lambda: apply(st.session_state[key])}


def selection_key(name: str) -> str:
    """A key that is new after every change, Back included, so that an old selection ends."""
    return f"log.{name}.{st.session_state.get(_GENERATION, 0)}.{hash(identity())}"


def identity() -> tuple[object, ...]:
    """Equal for two addresses that filter alike."""
    return tuple((name, *values) for name, values in _parameters().items() if name != OPEN)


def _changed(values: Mapping[str, str | Sequence[str] | None]) -> dict[str, str | Sequence[str]]:
    return {name: value for name, value in {**_parameters(), **values}.items() if value}


def _parameters() -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in st.query_params}
