"""What the client needs of a cloud."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

from atlas_core.providers.http import HttpResponse
from atlas_core.providers.wire import Json
from atlas_core.settings.providers import ProtocolName, ProviderSettings


class CloudRequest(NamedTuple):
    """A request's path below the base address, its body, and a gateway client's own headers."""

    path: str
    body: Json
    headers: Mapping[str, str] | None = None


@dataclass(frozen=True, slots=True)
class Cloud(ABC):
    """One account's place in a cloud. It turns a protocol's requests into the cloud's own."""

    #: The entry of `auth.AUTH_SCHEMES` that finds credentials where there is no key.
    sign_in: ClassVar[str]

    region: str
    #: What is missing or wrong in the settings, so that no request can be sent.
    problem: str | None

    @classmethod
    @abstractmethod
    def locate(cls, settings: ProviderSettings, environ: Mapping[str, str]) -> Self:
        """From the settings, and else from the variables that the cloud's own tools read."""

    @property
    @abstractmethod
    def base_url(self) -> str:
        """The cloud's own address for the region."""

    @abstractmethod
    def protocol_for(self, family_name: str) -> ProtocolName:
        """The protocol in which it serves a model, given `profiles.family_name` of it."""

    @abstractmethod
    def wrap(self, protocol: str, model: str, request: CloudRequest) -> CloudRequest:
        """A request of this protocol, as the cloud takes it."""

    @staticmethod
    @abstractmethod
    def unwrap(path: str, body: Json) -> CloudRequest | None:
        """The reverse of `wrap`, for scripted providers; None where the protocol can read it."""

    def response(self, response: HttpResponse) -> HttpResponse:
        """A successful response, as the protocol would have sent it."""
        return response

    def error_body(self, headers: Mapping[str, str], body: object) -> object:
        """A refusal's body, with what the cloud says of it in headers."""
        return body


def first_set(environ: Mapping[str, str], *variables: str) -> str:
    """The value of the first of these variables that has one; else empty."""
    return next(filter(None, (environ.get(name, "").strip() for name in variables)), "")
