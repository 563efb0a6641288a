"""With sign-in, who sent a request to the dashboard, and whether they may have what it asks."""

import asyncio
import json
import re
from collections.abc import Callable
from functools import partial

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from atlas_core.access import Role
from atlas_core.access.identity import Identity
from atlas_core.access.policy import Access
from atlas_core.access.sign_in import Oidc, Proxy, SignIn
from atlas_core.errors import AccessDeniedError
from atlas_core.server import local_only, oidc
from atlas_core.server.media import MediaOwners
from atlas_core.server.peer import peer_address
from atlas_core.server.streamlit_internals import rerun_message

#: Streamlit's config.toml puts its value into st.user, which ties a session to one person.
_IDENTITY_HEADER = "x-atlas-identity"
# What it takes to draw the page that offers sign-in. A page's content comes over the websocket,
# where each run of a script checks the role.
_OPEN = re.compile(
    r"/[a-z]*/?|/oauth2callback|/auth/log(?:in|out)|/favicon\.\w+|/manifest\.json"
    r"|/static(?:/\w[\w.-]*)+|(?:/[a-z]+)?/_stcore/(?:stream|health|host-config)"
)
_LOGOUT, _MEDIA = "/auth/logout", "/media/"
_CHECK_SECONDS = 0.5
_FOR_USERS = (_MEDIA, "/_stcore/upload_file/")


def admit(
    app: ASGIApp, access: Access, sign_in: SignIn, media: MediaOwners, scope: Scope
) -> ASGIApp:
    """`app`, as it answers this request. Raises AccessDeniedError."""
    request, path = HTTPConnection(scope), scope["path"]
    is_open = _OPEN.fullmatch(path)
    identity: Identity | None
    if isinstance(sign_in.method, Oidc):
        needs_cookie = not is_open or path == _LOGOUT or scope["type"] == "websocket"
        identity = oidc.identity_of(request, sign_in.method) if needs_cookie else None
    else:
        identity = _identity_from_proxy(sign_in.method, request.headers, peer_address(scope))
        told = json.dumps([identity.name, sorted(identity.groups)])
        MutableHeaders(scope=scope)[_IDENTITY_HEADER] = told
    _check_address(sign_in.url, request.headers)
    if identity and path == _LOGOUT:
        access.sessions.end(identity)
    if is_open and scope["type"] == "websocket" and identity and access.is_signed_in(identity):
        return _redrawing_on_sign_out(partial(access.is_signed_in, identity), app)
    if is_open:
        return lambda scope, receive, send: app(
            scope, receive, oidc.returning(request, sign_in.url, send)
        )
    # Anything else, such as the log's export or Streamlit's own figures, is for operators.
    needed = Role.USER if path.startswith(_FOR_USERS) else Role.OPERATOR
    role = access.role_of(identity)
    if identity is None or role < needed:
        raise AccessDeniedError(f"This needs the {needed.label} role. Sign in at {sign_in.url}.")
    if path.startswith(_MEDIA) and not media.allows(path, identity.name, role):
        raise AccessDeniedError("This file is not on any page of yours.")
    return lambda scope, receive, send: app(scope, receive, _uncached(send))


def _redrawing_on_sign_out(signed_in: Callable[[], bool], app: ASGIApp) -> ASGIApp:
    """Runs an idle tab's page once more after a sign-out, so that it offers sign-in.

    That only clears the screen: whatever the tab asks for is checked against its role anyway.
    """
    redrawn = False

    async def receive_or_redraw(receive: Receive) -> Message:
        nonlocal redrawn
        message, ended = asyncio.ensure_future(receive()), False
        try:
            while not (await asyncio.wait([message], timeout=_CHECK_SECONDS))[0]:
                # A round later, when the tab that signed out has been sent on to the provider.
                if ended and not redrawn:
                    redrawn = True
                    return {"type": "websocket.receive", "bytes": rerun_message()}
                ended = not signed_in()
            return message.result()
        finally:
            message.cancel()

    return lambda scope, receive, send: app(scope, partial(receive_or_redraw, receive), send)


def _uncached(send: Send) -> Send:
    """Marks each response as private, so that no cache gives it to another person."""

    async def send_uncached(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message)["cache-control"] = "private, no-store"
        await send(message)

    return send_uncached


def _check_address(url: str, headers: Headers) -> None:
    if headers.getlist("host") != [url.partition("://")[2]]:
        raise AccessDeniedError(
            f"Atlas answers at {url}. A proxy before it must pass the Host header on unchanged."
        )
    local_only.check_origin([url], headers)


def _identity_from_proxy(proxy: Proxy, headers: Headers, peer: str | None) -> Identity:
    if peer is None or not proxy.trusts(peer):
        raise AccessDeniedError("Atlas answers only through the proxy that signs people in.")
    # Two values mean that the proxy added its own to one that the client sent.
    users = headers.getlist(proxy.user_header)
    groups = headers.getlist(proxy.groups_header) if proxy.groups_header else []
    if len(users) == 1 and len(groups) <= 1:
        # Starlette reads headers as Latin-1, and proxies write names as UTF-8.
        raw = [value.encode("latin-1") for value in (users[0], "".join(groups))]
        if identity := Identity.from_proxy(*(v.decode(errors="surrogateescape") for v in raw)):
            return identity
    raise AccessDeniedError(f"The proxy must name exactly one person in {proxy.user_header}.")
