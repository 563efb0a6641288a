"""What a page can reach: who is looking, and the services that act for them."""

import json
from collections.abc import Coroutine
from datetime import UTC, tzinfo
from typing import Any, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import streamlit as st

from atlas_core.access import LOCAL_NAME, Role, Viewer
from atlas_core.access.identity import Identity
from atlas_core.access.sign_in import Oidc, SignIn
from atlas_core.common.redaction import redact
from atlas_core.library.portal import Job
from atlas_core.services.access import AccessService
from atlas_core.services.agents import AgentService
from atlas_core.services.alerts import AlertService
from atlas_core.services.base import CurrentViewer
from atlas_core.services.chat import ChatService
from atlas_core.services.doctor import DoctorService
from atlas_core.services.gateway_keys import GatewayKeyService
from atlas_core.services.handover import HandoverService
from atlas_core.services.health import HealthService
from atlas_core.services.lab import LabService
from atlas_core.services.log import LogService
from atlas_core.services.operations import OperationsService
from atlas_core.services.provider_keys import ProviderKeyService
from atlas_core.services.providers import ProviderService
from atlas_core.services.settings import SettingsService
from atlas_core.services.spend import SpendService
from atlas_core.services.tools import ToolService
from atlas_core.settings import Settings
from atlas_core.ui import host

T = TypeVar("T")


class ViewerServices:
    """The services, for one viewer. They look the role up at each call, also outside a page."""

    def __init__(self, server: host.Host, viewer: CurrentViewer) -> None:
        engine = server.engine
        self.access = AccessService(engine, viewer, server.access)
        self.agents = AgentService(engine, viewer)
        self.alerts = AlertService(engine, viewer)
        self.chat = ChatService(engine, viewer, server.chat)
        self.doctor = DoctorService(engine, viewer)
        self.gateway_keys = GatewayKeyService(engine, viewer)
        self.handover = HandoverService(engine, viewer, server.access.sign_in)
        self.health = HealthService(engine, viewer)
        self.lab = LabService(engine, viewer)
        self.log = LogService(engine, viewer)
        self.operations = OperationsService(engine, viewer)
        self.provider_keys = ProviderKeyService(engine, viewer)
        self.providers = ProviderService(engine, viewer)
        self.settings = SettingsService(engine, viewer)
        self.spend = SpendService(engine, viewer)
        self.tools = ToolService(engine, viewer)


def services() -> ViewerServices:
    """The services for whoever is looking."""
    return ViewerServices(host.current(), _identify())


def settings() -> Settings:
    """The settings in force."""
    return services().settings.current()


def now() -> float:
    """Unix time, on the engine's clock."""
    return host.current().engine.clock.now()


def redacted(text: str) -> str:
    """`text` without any secret that this process knows."""
    return redact(text, host.current().engine.secrets())


def database_is_away() -> bool:
    """Whether the server's latest attempt to follow the database failed."""
    return host.current().engine.storage_trouble is not None


def sign_in() -> SignIn | None:
    """How people sign in; None on a dashboard that one person uses."""
    return host.current().access.sign_in


def submit(coroutine: Coroutine[Any, Any, T]) -> Job[T]:
    """Start `coroutine` on the engine's loop, and go on."""
    return host.current().portal.submit(coroutine)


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


def sign_out() -> None:
    """End the viewer's session on the server, and then in their browser."""
    if identity := viewer().identity:
        host.current().access.sessions.end(identity)
    st.logout()


def _identify() -> CurrentViewer:
    """Reads the identity from the session; the function that it returns looks up the role."""
    zone, policy = _zone(), host.current().access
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
        return identity if identity and host.current().access.is_signed_in(identity) else None
    if told := user.get("atlas_identity"):
        name, groups = json.loads(str(told))
        return Identity(name, frozenset(groups))
    return None


def _zone() -> tzinfo:
    try:
        return ZoneInfo(st.context.timezone or "UTC")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return UTC


def note_page(title: str) -> None:
    """Call it once in each run of the whole script, with the page that it draws."""
    st.session_state["session.page_changed"] = st.session_state.get("session.page") != title
    st.session_state["session.page"] = title


def page() -> str | None:
    """The title of the page that is drawn."""
    title: str | None = st.session_state.get("session.page")
    return title


def came_from_another_page() -> bool:
    """Whether the run before this one drew another page, or there was none."""
    return bool(st.session_state.get("session.page_changed", True))
