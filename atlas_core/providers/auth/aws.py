"""AWS's Signature Version 4, with the credentials that botocore finds."""

import asyncio
import time
from typing import Any

from atlas_core.common import forks
from atlas_core.providers.auth.fetched import Fetched, FetchedAuth
from atlas_core.providers.clouds import Bedrock
from atlas_core.providers.endpoint import Endpoint
from atlas_core.providers.faults.fault import Fault
from atlas_core.providers.http import HttpRequest

# botocore renews credentials 10 to 15 minutes before they expire, and does not tell when that is.
_USABLE_SECONDS = 540


class AwsAuth(FetchedAuth[Any]):
    """Signs each request for Bedrock, in the endpoint's region."""

    issuer, library = "AWS", "botocore"

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__()
        assert isinstance(endpoint.cloud, Bedrock)
        self._cloud = endpoint.cloud
        self._source: Any = None

    def fetch(self, *, afresh: bool) -> Fetched[Any]:
        with forks.no_fork:  # A child would wait for ever for an import that is half done.
            from botocore.credentials import RefreshableCredentials
            from botocore.session import Session

        if afresh:
            self._source = Session(profile=self._cloud.profile).get_credentials()
        if self._source is None:
            raise Fault(
                "auth",
                "No AWS credentials were found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
                "name an aws_profile, run Atlas under a role, or give it a Bedrock API key.",
            )
        frozen = self._source.get_frozen_credentials()
        can_expire = isinstance(self._source, RefreshableCredentials)
        usable = (
            0 if can_expire and self._source.refresh_needed(_USABLE_SECONDS) else _USABLE_SECONDS
        )
        secrets = tuple(filter(None, (frozen.secret_key, frozen.token)))
        return Fetched(frozen, time.time() + usable, secrets)

    def is_temporary(self, error: Exception) -> bool:
        from botocore import exceptions

        unreachable = (exceptions.ConnectionError, exceptions.HTTPClientError)
        return isinstance(error, (*unreachable, exceptions.CredentialRetrievalError))

    async def authorize(self, request: HttpRequest) -> None:
        credentials = await self.credentials()
        # The signature covers the whole body, which may hold many megabytes of images.
        request.set_headers(await asyncio.to_thread(self._signature, request, credentials))

    def _signature(self, request: HttpRequest, credentials: Any) -> dict[str, str]:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest

        # Only what AWS insists on, since a proxy may change other headers.
        headers = {
            name: value
            for name, value in request.headers.items()
            if name == "content-type" or name.startswith("x-amz")
        }
        signed = AWSRequest(request.method, request.url, headers, request.content)
        SigV4Auth(credentials, "bedrock", self._cloud.region).add_auth(signed)
        return dict(signed.headers)
