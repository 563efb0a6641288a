"""A page's way to the engine, and to who is looking."""

import json
import time
from collections.abc import Callable, Coroutine
from datetime import UTC, tzinfo
from typing import Any, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import streamlit as st

from atlas_core.access import LOCAL_NAME, Role, Viewer
from atlas_core.access.identity import Identity
from atlas_core.access.policy import Access
from atlas_core.access.sign_in import Oidc, SignIn
from atlas_core.engine import Engine
from atlas_core.ui import host

T = TypeVar("T")


def engine() -> Engine:
    return host.current().engine


def access() -> Access:
    return host.current().access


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
    zone, policy = _zone(), access()
    if policy.sign_in is None:
        return lambda: Viewer(LOCAL_NAME, Role.ADMIN, zone)
    identity = _identity(policy.sign_in)
    return lambda: policy.current(
        Viewer(identity.name if identity else "", Role.NONE, zone, identity)
    )


def _identity(sign_in: SignIn) -> Identity | None:
    user = st.user.to_dict()
    if isinstance(sign_in.method, Oidc):
        identity = Identity.from_claims(user, sign_in.method.groups_claim)
        return identity if identity and identity.expires > time.time() else None
    if told := user.get("atlas_identity"):
        name, groups = json.loads(str(told))
        return Identity(name, frozenset(groups))
    return None


def _zone() -> tzinfo:
    try:
        return ZoneInfo(st.context.timezone or "UTC")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return UTC
