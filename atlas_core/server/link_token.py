"""With no sign-in, the token that lets a browser in: first in a link, and then as a cookie."""

import hmac
import secrets
from collections.abc import Mapping
from urllib.parse import quote, urlencode

from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response

from atlas_core.errors import SettingsError

_SHORTEST = 32
_COOKIE_SECONDS = 30 * 24 * 3600


class LinkToken:
    """ATLAS_TOKEN, or else a new one at each start. Raises SettingsError for a short one."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._given = environ.get("ATLAS_TOKEN", "").strip()
        if 0 < len(self._given) < _SHORTEST:
            raise SettingsError(
                f"ATLAS_TOKEN needs at least {_SHORTEST} characters. "
                "Make one with: openssl rand -hex 32"
            )
        self._token = (self._given or secrets.token_hex(24)).encode(errors="replace")
        self._cookie = hmac.digest(self._token, b"cookie", "sha256").hex()

    def link(self, address: str) -> str:
        """The link that lets a browser in at `address`."""
        return f"{address}/?token={quote(self._token, safe='')}"

    def announcement(self, address: str) -> str:
        """What to print. A token that the user chose lasts, so it stays out of the output."""
        link = f"{address}/?token= followed by ATLAS_TOKEN" if self._given else self.link(address)
        return f"This link lets any browser in as an admin: {link}"

    def exchange(self, request: HTTPConnection) -> Response | None:
        """For the link: a redirect that sets the cookie and takes the token out of the address."""
        offered = request.query_params.get("token", "").encode(errors="replace")
        if request.scope["type"] != "http" or not hmac.compare_digest(offered, self._token):
            return None
        rest = urlencode(
            [item for item in request.query_params.multi_items() if item[0] != "token"]
        )
        path = "/" + quote(request.scope["path"].lstrip("/"))
        response = RedirectResponse(f"{path}?{rest}" if rest else path, 303)
        response.set_cookie(_cookie_name(request), self._cookie, _COOKIE_SECONDS, httponly=True)
        return response

    def is_held_by(self, request: HTTPConnection) -> bool:
        """Whether the request has the cookie."""
        offered = request.cookies.get(_cookie_name(request), "")
        return hmac.compare_digest(offered.encode(errors="replace"), self._cookie.encode())


def _cookie_name(request: HTTPConnection) -> str:
    """The cookie's name. It includes the port, since a host's ports all share their cookies."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"atlas_token_{port}" if port.isascii() and port.isdigit() else "atlas_token"
