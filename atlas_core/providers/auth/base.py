"""What the client needs of a way to authenticate."""

from collections.abc import Collection, Mapping
from types import MappingProxyType

from atlas_core.providers.http import HttpRequest


class AuthScheme:
    """Adds one provider's credentials to its requests. Errors show no header that it sets."""

    #: Sent with every request. Names are in lower case.
    headers: Mapping[str, str] = MappingProxyType({})

    async def authorize(self, request: HttpRequest) -> None:
        """Adds what differs by request, such as a signature or a token that expires.

        Raises:
            Fault: With the kind "auth", where there are no usable credentials, or "connection",
                where the server that issues them cannot be reached.
        """

    def rejected(self) -> None:
        """The provider has refused the credentials, so any that were fetched are of no use."""

    def secrets(self) -> Collection[str]:
        """What it has fetched and sent, for taking it out of errors."""
        return ()


class NoNetwork:
    """Marks a transport that reaches no provider, so that no credentials are fetched for it."""
