"""A fixed key in a header."""

from atlas_core.providers.auth.base import AuthScheme
from atlas_core.providers.endpoint import Endpoint
from atlas_core.providers.faults.fault import Fault
from atlas_core.providers.http import HttpRequest


class ApiKeyAuth(AuthScheme):
    """Sends the endpoint's key, if it has one, in `header` after `prefix`."""

    def __init__(self, endpoint: Endpoint, header: str, prefix: str = "") -> None:
        self._problem = _problem(endpoint)
        if endpoint.key and not self._problem:
            self.headers = {header: prefix + endpoint.key}

    async def authorize(self, request: HttpRequest) -> None:
        if self._problem:
            raise Fault("auth", self._problem)


def _problem(endpoint: Endpoint) -> str | None:
    if endpoint.key is None:
        return "No key is set." if endpoint.needs_key else None
    if endpoint.key.isascii() and endpoint.key.isprintable():
        return None
    return "The key holds a line break or a character outside ASCII. Copy it again."
