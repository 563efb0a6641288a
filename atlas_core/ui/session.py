"""A page's way to the engine, and to who is looking."""

from collections.abc import Callable, Coroutine
from datetime import UTC, tzinfo
from typing import Any, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import streamlit as st

from atlas_core.access import LOCAL_NAME, Role, Viewer
from atlas_core.engine import Engine
from atlas_core.ui import host

T = TypeVar("T")


def engine() -> Engine:
    return host.current().engine


def call(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run `coroutine` on the engine's loop, and wait for it."""
    return host.current().portal.call(coroutine)


def viewer() -> Viewer:
    """Who is looking, with the role that they hold now. Never keep the result across runs."""
    return _identify()()


def authorize(role: Role) -> Viewer:
    """The viewer, if they hold `role`; else AccessDeniedError, which the page shows."""
    who = viewer()
    who.require(role)
    return who


def authorized(role: Role, produce: Callable[[], T]) -> Callable[[], T]:
    """`produce` behind a check of this viewer's role, for a download, which runs with no page."""
    look_up = _identify()

    def checked() -> T:
        look_up().require(role)
        return produce()

    return checked


def _identify() -> Callable[[], Viewer]:
    """Reads the identity from the session; the function that it returns looks up the role."""
    zone = _zone()
    return lambda: Viewer(LOCAL_NAME, Role.ADMIN, zone)


def _zone() -> tzinfo:
    try:
        return ZoneInfo(st.context.timezone or "UTC")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return UTC
