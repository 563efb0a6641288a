"""An access token of Microsoft Entra ID, from the first credential that azure-identity finds."""

from typing import Any

import httpx

from atlas_core.common import forks
from atlas_core.providers.auth.fetched import Fetched, FetchedAuth
from atlas_core.providers.endpoint import Endpoint
from atlas_core.providers.http import HttpRequest


class EntraAuth(FetchedAuth[str]):
    """Sends the token in place of an Azure key."""

    issuer, library = "Entra ID", "azure-identity"

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__()
        is_government = httpx.URL(endpoint.base_url).host.endswith(".azure.us")
        self._scope = f"https://cognitiveservices.azure.{'us' if is_government else 'com'}/.default"
        self._source: Any = None

    def fetch(self, *, afresh: bool) -> Fetched[str]:
        with forks.no_fork:  # A child would wait for ever for an import that is half done.
            from azure.identity import DefaultAzureCredential

        if afresh:
            self._source = DefaultAzureCredential()
        access = self._source.get_token(self._scope)
        return Fetched(access.token, access.expires_on, (access.token,))

    def is_temporary(self, error: Exception) -> bool:
        from azure.core.exceptions import ServiceRequestError, ServiceResponseError

        # Once one of its credentials has worked, the library keeps that one's error as the cause.
        causes = (error, error.__cause__)
        return any(isinstance(each, ServiceRequestError | ServiceResponseError) for each in causes)

    async def authorize(self, request: HttpRequest) -> None:
        request.headers["authorization"] = f"Bearer {await self.credentials()}"
