"""A provider's settings, with its preset and its credentials filled in."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode

from atlas_core.common.model_name import ModelName
from atlas_core.errors import SettingsError
from atlas_core.providers.clouds import CLOUDS, Cloud
from atlas_core.providers.presets import CUSTOM, PRESETS, Preset
from atlas_core.providers.profiles import Profile, family_name, profile_for
from atlas_core.settings.providers import ModelSettings, ProtocolName, ProviderSettings


@dataclass(frozen=True, slots=True)
class Endpoint:
    """Where one provider is, and how this process signs in there."""

    name: str
    #: `presets.CUSTOM` where the settings name none.
    preset: Preset = field(repr=False)
    #: A cloud's models each have their own; see `protocol_for`.
    protocol: ProtocolName
    base_url: str
    key: str | None = field(repr=False)
    needs_key: bool
    scripted: bool
    #: A digest of the address and the credentials' source, safe to store. A new token keeps it.
    identity: str
    #: The variable that the key came from; None for a stored key, or no key.
    key_variable: str | None = None
    #: The settings name the protocol, so it holds for every model.
    protocol_is_fixed: bool = False
    cloud: Cloud | None = None
    #: The entry of `auth.AUTH_SCHEMES` that fetches credentials, where there is no key.
    sign_in: str | None = None
    #: The value of `credentials_env`.
    account: str | None = field(default=None, repr=False)
    #: From `headers` and `headers_env`, with their names in lower case.
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    #: Encoded for an address.
    query: str = field(default="", repr=False)
    #: The key, and the values of `headers_env`.
    secrets: tuple[str, ...] = field(default=(), repr=False)
    #: What is missing, other than the key, so that no request can be sent.
    problem: str | None = None
    models: Mapping[str, ModelSettings] = field(default_factory=dict, repr=False)

    def base_id(self, model: str) -> str:
        """The id of the model's `base_model`, or else its own."""
        own = self.models.get(model)
        return ModelName.parse(own.base_model).id if own and own.base_model else model

    def protocol_for(self, model: str) -> ProtocolName:
        """The protocol in which this provider serves the model."""
        if self.cloud and not self.protocol_is_fixed:
            return self.cloud.protocol_for(family_name(self.base_id(model)))
        return self.protocol

    def profile_of(self, model: str) -> Profile:
        """What the model accepts at this provider."""
        own = self.models.get(model)
        return profile_for(self.base_id(model), self.preset.name, own.profile if own else None)


def resolve(
    name: str,
    settings: ProviderSettings,
    environ: Mapping[str, str],
    stored_keys: Mapping[tuple[str, str], str],
) -> Endpoint:
    """The key is the named variable's, else the stored one, else the preset's variable's.

    A provider that names a variable never gets the preset's: that key is for another account.
    With no key, a cloud's own library looks for credentials.
    """
    preset = PRESETS.get(settings.preset_name(name) or "", CUSTOM)
    scripted = preset.name == "sandbox"
    protocol = preset.protocol if scripted else settings.protocol or preset.protocol
    cloud = CLOUDS[preset.name].locate(settings, environ) if preset.name in CLOUDS else None
    own_url = None if scripted else settings.base_url
    usual_url = cloud.base_url if cloud else preset.other_urls.get(protocol, preset.base_url)
    if (base_url := own_url or usual_url) is None:
        raise SettingsError(f"providers.{name}.base_url: this provider needs a URL.")

    variable, key = _key(settings, preset, environ, stored_keys.get((name, base_url), ""))
    headers = {header.lower(): value.strip() for header, value in (settings.headers or {}).items()}
    secret_headers = {
        header.lower(): environ.get(each, "").strip()
        for header, each in (settings.headers_env or {}).items()
    }
    account = environ.get(settings.credentials_env or "", "").strip() or None
    has_credential = bool(key or settings.api_key_env or "authorization" in secret_headers)
    sign_in = "entra" if settings.entra_id else None
    if cloud and not has_credential:
        sign_in = cloud.sign_in
    needs_key = preset.needs_key and not sign_in and not _KEY_HEADERS & secret_headers.keys()

    # A provider with only an address and a key has the digest that its stored breakers have.
    others = [each for each in (cloud, sign_in, account, *secret_headers.values()) if each]
    source = "\n".join([base_url, key or "", *map(str, others)])
    return Endpoint(
        name=name,
        preset=preset,
        protocol=protocol,
        base_url=base_url,
        key=key,
        needs_key=not scripted and (needs_key or settings.api_key_env is not None),
        scripted=scripted,
        identity=hashlib.sha256(source.encode(errors="replace")).hexdigest()[:16],
        key_variable=variable,
        protocol_is_fixed=settings.protocol is not None,
        cloud=cloud,
        sign_in=sign_in,
        account=account,
        headers={n: value for n, value in (headers | secret_headers).items() if _is_plain(value)},
        query=urlencode(settings.query or {}, quote_via=quote, errors="replace"),
        secrets=_secrets(key, secret_headers),
        problem=_variable_problem(settings, environ) or (cloud.problem if cloud else None),
        models=settings.models,
    )


_KEY_HEADERS = frozenset({"authorization", "api-key", "x-api-key", "x-goog-api-key"})


def _key(
    settings: ProviderSettings, preset: Preset, environ: Mapping[str, str], stored: str
) -> tuple[str | None, str | None]:
    """The variable that holds the key, and the key."""
    if not settings.takes_key:
        return None, None
    if named := settings.api_key_env:
        candidates = [(named, environ.get(named, "")), (None, stored)]
    else:
        candidates = [(None, stored), *((v, environ.get(v, "")) for v in preset.key_variables)]
    return next(((v, k.strip()) for v, k in candidates if k.strip()), (None, None))


def _is_plain(value: str) -> bool:
    return value.isascii() and value.isprintable()


def _secrets(key: str | None, headers: Mapping[str, str]) -> tuple[str, ...]:
    # A server may echo "Bearer abc" without its first word.
    last_words = (value.rpartition(" ")[2] for value in headers.values())
    return tuple(dict.fromkeys(filter(None, (key, *headers.values(), *last_words))))


def _variable_problem(settings: ProviderSettings, environ: Mapping[str, str]) -> str | None:
    for header, variable in (settings.headers_env or {}).items():
        value = environ.get(variable, "").strip()
        if not value:
            return f"The variable {variable}, for the header {header}, is not set."
        if not _is_plain(value):
            return f"The variable {variable} holds a line break or a character outside ASCII."
    if (named := settings.credentials_env) and not environ.get(named, "").strip():
        return f"The variable {named}, in credentials_env, is not set."
    return None
