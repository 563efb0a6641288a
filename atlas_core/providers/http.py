"""An HTTP request, its response, and the transport between them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import unquote, urlsplit

from atlas_core.providers.faults.fault import Fault


@dataclass(slots=True)
class HttpRequest:
    """One request to a provider."""

    method: str
    #: Percent-encoded.
    url: str
    #: Names are in lower case. The transport adds Host and Content-Length.
    headers: dict[str, str]
    content: bytes = b""
    connect_timeout: float | None = None

    @property
    def path(self) -> str:
        """The URL's path, decoded."""
        return unquote(urlsplit(self.url).path)

    def set_headers(self, headers: Mapping[str, str]) -> None:
        """Add these, in place of any of the same names."""
        self.headers.update((name.lower(), value) for name, value in headers.items())


class HttpResponse:
    """A response whose body is at hand. Subclasses read theirs as it arrives."""

    def __init__(self, status: int, headers: Mapping[str, str], content: bytes = b"") -> None:
        self.status = status
        #: Looked up by names in lower case. A byte that is not UTF-8 is a lone surrogate here.
        self.headers = headers
        self._content = content

    async def read(self) -> bytes:
        """The body's next piece, decompressed; empty at its end.

        Raises:
            ConnectionLostError: The connection broke before the body's end.
            Fault: The body cannot be decoded.
        """
        content, self._content = self._content, b""
        return content

    def close(self) -> None:
        """Give up whatever has not been read."""


class Transport(Protocol):
    """Carries requests to the network, or to a scripted provider."""

    async def send(self, request: HttpRequest) -> HttpResponse:
        """The response, as soon as its headers have come. The caller must close it.

        Raises:
            ConnectionLostError: The request may have reached the server.
            Fault: The request was not sent.
        """


class ConnectionLostError(Fault):
    """The connection broke after the request went out, so the provider may bill for it."""

    def __init__(self, message: str = "The connection closed before the reply ended.") -> None:
        super().__init__("connection", message, code="cut")
