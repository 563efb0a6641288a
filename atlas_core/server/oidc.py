"""Atlas's side of st.login: its configuration, its cookie, and the way back to a link."""

import hmac
import json
from importlib.util import find_spec
from urllib.parse import quote, unquote

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import Message, Send

from atlas_core.access.identity import Identity
from atlas_core.access.sign_in import FAILURE_COOKIE, Oidc
from atlas_core.errors import SettingsError
from atlas_core.server import streamlit_internals

_LOGIN, _CALLBACK = "/auth/login", "/oauth2callback"
_LINK_COOKIE = "atlas_link"
_OUTAGES = ("server_error", "temporarily_unavailable")
_LONGEST_WORDS = 300
_EXPIRED = "That sign-in took too long, or began in another browser. Sign in again."
_ADVICE = "Try again in a moment. If it lasts, tell an admin: the server's output has the details."


def configure(url: str, oidc: Oidc, signing_key: bytes) -> None:
    """Give Streamlit its [auth] secrets, which come out the same on every replica."""
    if find_spec("authlib") is None:
        raise SettingsError(
            "Sign-in by OpenID Connect needs a library that is not installed. Install Atlas with "
            "its oidc extra, or run: pip install authlib"
        )
    # Another provider, client or client secret signs everyone out.
    client = json.dumps([url, oidc.metadata_url, oidc.client_id, oidc.client_secret])
    auth = {
        "redirect_uri": url + _CALLBACK,
        "cookie_secret": hmac.digest(signing_key, client.encode(), "sha256").hex(),
        "server_metadata_url": oidc.metadata_url,
        "client_id": oidc.client_id,
        "client_secret": oidc.client_secret,
    }
    streamlit_internals.set_auth_secrets({**auth, "client_kwargs": {"scope": oidc.scopes}})


def identity_of(request: HTTPConnection, oidc: Oidc) -> Identity | None:
    """Who the request's sign-in cookie names, if it has a valid one."""
    claims = streamlit_internals.signed_in_claims(request.cookies)
    return Identity.from_claims(claims, oidc.groups_claim) if claims else None


def returning(request: HTTPConnection, url: str, send: Send) -> Send:
    """Ends a sign-in on the page where it began, such as an alert's link, not on the chat.

    One that fails ends there too, with the reason, which Streamlit only logs.
    """
    path = request.scope["path"]
    remembered = unquote(request.cookies.get(_LINK_COOKIE, ""))
    link = request.headers.get("referer", "") if path == _LOGIN else remembered
    way_back = quote(link if link.startswith(f"{url}/") else f"{url}/", safe="%/:=&?+,@[]")

    async def send_changed(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            if path == _LOGIN:
                failure = _login_failure(message["status"], headers)
            else:
                failure = _callback_failure(request, headers)
            goes_on = path == _LOGIN and not failure
            if not goes_on:
                message["status"], headers["location"] = 302, way_back
            headers.append("set-cookie", _cookie(_LINK_COOKIE, link * goes_on, _CALLBACK, 900))
            headers.append("set-cookie", _cookie(FAILURE_COOKIE, failure, "/", 60))
            if url.startswith("https:"):
                # Streamlit's own would also travel over plain HTTP.
                message["headers"] = [
                    (name, value + b"; Secure" if name == b"set-cookie" else value)
                    for name, value in headers.raw
                ]
        await send(message)

    return send_changed if path in (_LOGIN, _CALLBACK) else send


def _login_failure(status: int, headers: MutableHeaders) -> str:
    if status >= 400:
        return f"Atlas cannot reach your identity provider. {_ADVICE}"
    return _EXPIRED if headers.get("location", "").startswith("/") else ""


def _callback_failure(request: HTTPConnection, headers: MutableHeaders) -> str:
    if streamlit_internals.signs_in(headers.getlist("set-cookie")):
        return ""
    # Anyone can make a link to this address, so its words count only during a sign-in.
    if _LINK_COOKIE not in request.cookies:
        return _EXPIRED
    if not (code := request.query_params.get("error")):
        return f"Your identity provider did not confirm the sign-in to Atlas. {_ADVICE}"
    words = ": ".join(filter(None, [code, request.query_params.get("error_description")]))
    outcome = "failed" if code in _OUTAGES else "refused the sign-in"
    return f"Your identity provider {outcome}. It said: {words[:_LONGEST_WORDS]}"


def _cookie(name: str, value: str, path: str, seconds: int) -> str:
    """An empty value deletes it."""
    age = seconds if value else 0
    return f"{name}={quote(value, safe='')}; Path={path}; Max-Age={age}; HttpOnly; SameSite=Lax"
