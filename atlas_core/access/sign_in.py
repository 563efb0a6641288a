"""How people sign in. It is read from the environment, which no browser can change."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from atlas_core.access.identity import person
from atlas_core.errors import SettingsError

#: Carries the reason for a failed sign-in to the page that offers another.
FAILURE_COOKIE = "atlas_sign_in_failure"

_HOW_TO = (
    "To set up sign-in, set ATLAS_URL and ATLAS_ADMINS, and either ATLAS_OIDC_ISSUER, "
    "ATLAS_OIDC_CLIENT_ID and ATLAS_OIDC_CLIENT_SECRET for OpenID Connect, or "
    "ATLAS_PROXY_ADDRESSES and ATLAS_PROXY_USER_HEADER for a reverse proxy (see docs/team.md)."
)
_DISCOVERY = "/.well-known/openid-configuration"
_USUAL_PORTS = {"http": 80, "https": 443}

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


@dataclass(frozen=True, slots=True)
class Oidc:
    """Sign-in through an OpenID Connect provider."""

    metadata_url: str
    client_id: str
    client_secret: str = field(repr=False)
    scopes: str
    groups_claim: str


@dataclass(frozen=True, slots=True)
class Proxy:
    """Sign-in by the header that a trusted reverse proxy sets."""

    addresses: tuple[Network, ...]
    user_header: str
    groups_header: str | None

    def trusts(self, peer: str) -> bool:
        """Whether the IP address `peer` is one of the proxy's."""
        address = ipaddress.ip_address(peer)
        address = getattr(address, "ipv4_mapped", None) or address
        return any(address in network for network in self.addresses)


@dataclass(frozen=True, slots=True)
class SignIn:
    """How a team's server is set up to sign people in."""

    #: Where people open the dashboard, spelled as a browser's Origin header spells it.
    url: str
    #: Admins whatever the grants say, so that nobody can remove the last one.
    admins: frozenset[str]
    method: Oidc | Proxy


def sign_in_from(environ: Mapping[str, str]) -> SignIn | None:
    """The sign-in that the variables set up, or None. An incomplete set-up raises an error."""
    given = {name: value.strip() for name, value in environ.items() if value.strip()}
    oidc = any(name.startswith("ATLAS_OIDC_") for name in given)
    proxy = any(name.startswith("ATLAS_PROXY_") for name in given)
    if oidc and proxy:
        raise SettingsError("Sign-in takes either ATLAS_OIDC_… or ATLAS_PROXY_…, not both.")
    if not oidc and not proxy:
        if "ATLAS_ADMINS" in given:
            raise SettingsError(f"ATLAS_ADMINS is set, but there is no sign-in. {_HOW_TO}")
        return None
    needed = ["ATLAS_URL", "ATLAS_ADMINS"]
    if oidc:
        needed += ["ATLAS_OIDC_ISSUER", "ATLAS_OIDC_CLIENT_ID", "ATLAS_OIDC_CLIENT_SECRET"]
    else:
        needed += ["ATLAS_PROXY_ADDRESSES", "ATLAS_PROXY_USER_HEADER"]
    if missing := [name for name in needed if not _items(given.get(name, ""))]:
        raise SettingsError(f"Sign-in also needs {', '.join(missing)} (see docs/team.md).")
    admins = frozenset(map(person, _items(given["ATLAS_ADMINS"].replace(";", ","))))
    return SignIn(_origin(given["ATLAS_URL"]), admins, _oidc(given) if oidc else _proxy(given))


def _items(value: str) -> list[str]:
    return [item.strip() for item in value.split(",") if item.strip()]


def _origin(url: str) -> str:
    found = re.fullmatch(r"(https?)://([a-z0-9.-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?/?", url.lower())
    if not found:
        raise SettingsError(
            "ATLAS_URL must be the address that people open, with no path, "
            "such as https://atlas.example.com."
        )
    scheme, host, port = found.groups()
    usual = port is None or int(port) == _USUAL_PORTS[scheme]
    return f"{scheme}://{host}" if usual else f"{scheme}://{host}:{int(port)}"


def _oidc(given: Mapping[str, str]) -> Oidc:
    issuer = given["ATLAS_OIDC_ISSUER"].rstrip("/").removesuffix(_DISCOVERY)
    if urlsplit(issuer).scheme not in _USUAL_PORTS:
        raise SettingsError("ATLAS_OIDC_ISSUER must be an address that starts with https://.")
    extra = given.get("ATLAS_OIDC_SCOPES", "").replace(",", " ").split()
    return Oidc(
        metadata_url=issuer + _DISCOVERY,
        client_id=given["ATLAS_OIDC_CLIENT_ID"],
        client_secret=given["ATLAS_OIDC_CLIENT_SECRET"],
        scopes=" ".join(dict.fromkeys(["openid", "email", "profile", *extra])),
        groups_claim=given.get("ATLAS_OIDC_GROUPS_CLAIM", "groups"),
    )


def _proxy(given: Mapping[str, str]) -> Proxy:
    try:
        addresses = tuple(map(ipaddress.ip_network, _items(given["ATLAS_PROXY_ADDRESSES"])))
    except ValueError as error:
        raise SettingsError(
            f"ATLAS_PROXY_ADDRESSES takes IP addresses or networks such as 10.0.0.0/28: {error}."
        ) from None
    if any(network.prefixlen == 0 for network in addresses):
        raise SettingsError(
            "ATLAS_PROXY_ADDRESSES trusts every address, so anyone could claim to be an admin. "
            "Name the proxy's own."
        )
    user, groups = given["ATLAS_PROXY_USER_HEADER"], given.get("ATLAS_PROXY_GROUPS_HEADER")
    for header in filter(None, (user, groups)):
        if not re.fullmatch(r"[A-Za-z0-9_-]+", header):
            raise SettingsError(f"{header!r} is not a header's name, such as X-Forwarded-Email.")
    return Proxy(addresses, user, groups)
