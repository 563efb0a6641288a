"""Stops a dashboard user from sending one of the server's secrets to a new address."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from atlas_core.errors import AccessDeniedError
from atlas_core.providers.endpoint import Endpoint, resolve
from atlas_core.settings import ProviderSettings, Settings


class _Use(NamedTuple):
    """A secret of the server, and where it goes."""

    secret: str
    address: str
    #: A proxy at the address may be told by a header or the query where to pass a request on.
    routing: str = ""


def check_destinations(before: Settings, after: Settings, environ: Mapping[str, str]) -> None:
    """Raise `AccessDeniedError` if the change sends a server's secret to a new address.

    A variable or a cloud credential may go where it goes already, or to its own provider.
    """
    allowed = {use for _, use in _uses(before, environ)}
    for table, use in _uses(after, environ):
        if use not in allowed:
            raise AccessDeniedError(
                f"{table}: this would send the server's {use.secret} to {use.address} in a way "
                "that cannot be set up from the browser. Put it in a file and run `atlas config "
                "apply FILE`, or add a provider by its URL and type its key."
            )


def _uses(settings: Settings, environ: Mapping[str, str]) -> Iterator[tuple[str, _Use]]:
    """Each table that sends a secret, other than a provider's own one to its usual address."""
    for name, provider in settings.all_providers.items():
        # With no stored key, since removing one brings the preset's variable into use.
        endpoint = resolve(name, provider, environ, {})
        for use in _provider_uses(provider, endpoint):
            yield f"providers.{name}", use
    for name, server in settings.mcp.items():
        if server.api_key_env and server.url:
            yield f"mcp.{name}", _Use(f"variable {server.api_key_env}", server.url)


def _provider_uses(provider: ProviderSettings, endpoint: Endpoint) -> Iterator[_Use]:
    preset, cloud, address = endpoint.preset, endpoint.cloud, endpoint.base_url
    is_usual = address in (preset.base_url, *preset.other_urls.values(), cloud and cloud.base_url)
    routing = "" if is_usual else repr((provider.headers or {}, provider.query or {}))
    variables = [provider.api_key_env or endpoint.key_variable]
    for variable in filter(None, (*variables, *(provider.headers_env or {}).values())):
        if not (is_usual and variable in preset.key_variables):
            yield _Use(f"variable {variable}", address, routing)
    if named := provider.credentials_env:
        yield _Use(f"account in {named}", preset.label if is_usual else address, routing)
    elif endpoint.sign_in and not is_usual:
        profile = f" (profile {provider.aws_profile})" if provider.aws_profile else ""
        yield _Use(f"credentials for {preset.label}{profile}", address, routing)
