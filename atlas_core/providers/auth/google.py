"""An access token of Google Cloud, from a service account or the application's default."""

import json
import time
from datetime import UTC
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from atlas_core.common import forks
from atlas_core.providers.auth.fetched import Fetched, FetchedAuth
from atlas_core.providers.clouds.vertex import UNKNOWN_PROJECT
from atlas_core.providers.endpoint import Endpoint
from atlas_core.providers.faults.fault import Fault
from atlas_core.providers.http import HttpRequest

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_UNKNOWN = f"/projects/{UNKNOWN_PROJECT}/"
_USUAL_LIFETIME = 3600


class _Access(NamedTuple):
    headers: dict[str, str]
    project: str | None


class GoogleAuth(FetchedAuth[_Access]):
    """Sends the token, and puts the credentials' project where the settings name none."""

    issuer, library = "Google Cloud", "google-auth[requests]"

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__()
        self._account = endpoint.account
        self._source: Any = None
        self._project: str | None = None

    def fetch(self, *, afresh: bool) -> Fetched[_Access]:
        with forks.no_fork:  # A child would wait for ever for an import that is half done.
            import google.auth
            from google.auth.transport.requests import Request

        if afresh and self._account:
            self._source = _service_account(self._account)
            self._project = self._source.project_id
        elif afresh:
            self._source, self._project = google.auth.default(_SCOPES)
        self._source.refresh(Request())
        headers: dict[str, str] = {}
        self._source.apply(headers)
        expiry = self._source.expiry
        expires = (
            expiry.replace(tzinfo=UTC).timestamp() if expiry else time.time() + _USUAL_LIFETIME
        )
        return Fetched(_Access(headers, self._project), expires, (self._source.token,))

    def is_temporary(self, error: Exception) -> bool:
        from google.auth.exceptions import TransportError

        return isinstance(error, TransportError) or getattr(error, "retryable", False)

    async def authorize(self, request: HttpRequest) -> None:
        headers, project = await self.credentials()
        request.set_headers(headers)
        if _UNKNOWN in request.url:
            if not project:
                raise Fault("auth", "No project is set, and the credentials name none.")
            request.url = request.url.replace(_UNKNOWN, f"/projects/{quote(project, ':')}/", 1)


def _service_account(account: str) -> Any:
    """`account` is the JSON or its path. No message repeats it."""
    with forks.no_fork:
        from google.oauth2.service_account import Credentials

    try:
        text = account if account.startswith("{") else Path(account).read_text("utf-8-sig")
        return Credentials.from_service_account_info(json.loads(text), scopes=_SCOPES)  # type: ignore[no-untyped-call]
    except OSError as error:
        problem = f"names a file that cannot be read: {error.strerror}"
    except (ValueError, TypeError, AttributeError):
        problem = "holds no service account's key, as JSON or as the path of a file"
    raise Fault("auth", f"The variable in credentials_env {problem}.")
