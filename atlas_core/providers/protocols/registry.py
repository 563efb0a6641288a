"""The protocols that Atlas speaks.

A new one is a folder beside this file, and the folder's name in `settings.ProtocolName`.
"""

from importlib import import_module
from typing import get_args

from atlas_core.providers.protocols.base import WireProtocol
from atlas_core.settings.providers import ProtocolName

#: By name, the package whose `PROTOCOL` describes it.
PROTOCOLS = {name: f"{__package__}.{name}" for name in get_args(ProtocolName)}


def protocol_named(name: str) -> WireProtocol:
    """Loads the protocol's package on first use."""
    protocol: WireProtocol = import_module(PROTOCOLS[name]).PROTOCOL
    return protocol


def all_protocols() -> list[WireProtocol]:
    """In the registry's order."""
    return [protocol_named(name) for name in PROTOCOLS]
