"""On a team's server, no browser can point one of the server's own keys at a new address."""

from collections.abc import Iterator, Mapping

from atlas_core.errors import AccessDeniedError
from atlas_core.providers.endpoint import resolve
from atlas_core.providers.presets import PRESETS
from atlas_core.settings import Settings


def check_destinations(before: Settings, after: Settings, environ: Mapping[str, str]) -> None:
    """A variable may go where it goes already, or to its own provider's usual address."""
    allowed = {(variable, address) for _, variable, address in _sent(before, environ)}
    for preset in PRESETS.values():
        for address in filter(None, (preset.base_url, *preset.other_urls.values())):
            allowed |= {(variable, address) for variable in preset.key_variables}
    for table, variable, address in _sent(after, environ):
        if (variable, address) not in allowed:
            raise AccessDeniedError(
                f"{table}: this would send the server's variable {variable} to {address}, which "
                "cannot be set up from the browser. Put it in a file and run `atlas config apply "
                "FILE`, or add a provider by its address and type its key."
            )


def _sent(settings: Settings, environ: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    """Each table that sends a variable, with the variable and the address."""
    for name, provider in settings.all_providers.items():
        # With no stored key, since removing one brings the preset's variable into use.
        endpoint = resolve(name, provider, environ, {})
        if variable := provider.api_key_env or endpoint.key_variable:
            yield f"providers.{name}", variable, endpoint.base_url
    for name, server in settings.mcp.items():
        if server.api_key_env and server.url:
            yield f"mcp.{name}", server.api_key_env, server.url
