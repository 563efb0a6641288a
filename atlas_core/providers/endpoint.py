"""A provider's settings, with its preset and its key filled in."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

from atlas_core.errors import SettingsError
from atlas_core.providers.presets import CUSTOM, PRESETS, Preset
from atlas_core.settings.providers import ProtocolName, ProviderSettings


@dataclass(frozen=True, slots=True)
class Endpoint:
    name: str
    #: `presets.CUSTOM` where the settings name none.
    preset: Preset = field(repr=False)
    protocol: ProtocolName
    base_url: str
    key: str | None = field(repr=False)
    needs_key: bool
    scripted: bool
    #: A digest of the address and the key, safe to store.
    identity: str
    #: The variable that the key came from; None for a stored key, or no key.
    key_variable: str | None = None


def resolve(
    name: str,
    settings: ProviderSettings,
    environ: Mapping[str, str],
    stored_keys: Mapping[tuple[str, str], str],
) -> Endpoint:
    """The key is the named variable's, else the stored one, else the preset's variable's.

    A provider that names a variable never gets the preset's: that key is for another account.
    """
    preset = PRESETS.get(settings.preset_name(name) or "", CUSTOM)
    scripted = preset.name == "sandbox"
    protocol = preset.protocol if scripted else settings.protocol or preset.protocol
    own_url = None if scripted else settings.base_url
    base_url = own_url or preset.other_urls.get(protocol, preset.base_url)
    if base_url is None:
        raise SettingsError(f"providers.{name}.base_url: this provider needs an address.")

    named = settings.api_key_env
    stored = (None, stored_keys.get((name, base_url), ""))
    if named:
        candidates = [(named, environ.get(named, "")), stored]
    else:
        candidates = [stored, *((each, environ.get(each, "")) for each in preset.key_variables)]
    variable, key = next(((v, k.strip()) for v, k in candidates if k.strip()), (None, None))

    digest = hashlib.sha256(f"{base_url}\n{key or ''}".encode(errors="replace"))
    return Endpoint(
        name=name,
        preset=preset,
        protocol=protocol,
        base_url=base_url,
        key=key,
        needs_key=not scripted and (preset.needs_key or named is not None),
        scripted=scripted,
        identity=digest.hexdigest()[:16],
        key_variable=variable,
    )
