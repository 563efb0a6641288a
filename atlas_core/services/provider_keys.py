"""Providers' keys that are typed into the dashboard."""

from atlas_core.access import Role
from atlas_core.errors import SettingsError
from atlas_core.providers.endpoint import Endpoint
from atlas_core.services.base import EngineService, requires
from atlas_core.store.keys import ProviderKeys

_LONGEST_KEY = 8192


class ProviderKeyService(EngineService):
    """For admins. A change is in force in this process when the method returns."""

    @requires(Role.ADMIN)
    def store(self, endpoint: Endpoint, key: str) -> None:
        """Keep `key` encrypted, for this provider at this address. Raises as `check_key` does."""
        check_key(key)
        keys = ProviderKeys(self._engine.db)
        keys.set(endpoint.name, endpoint.base_url, key, author=self._author)
        self._engine.refresh()

    @requires(Role.ADMIN)
    def is_stored(self, provider: str) -> bool:
        """Whether the provider has a stored key, for any address."""
        return any(name == provider for name, _ in ProviderKeys(self._engine.db).load())

    @requires(Role.ADMIN)
    def forget(self, provider: str) -> None:
        """Delete the provider's stored keys."""
        ProviderKeys(self._engine.db).delete(provider, author=self._author)
        self._engine.refresh()


def check_key(key: str) -> None:
    """Raise SettingsError for text that cannot be a key."""
    if not (key.isascii() and key.isprintable() and len(key) <= _LONGEST_KEY):
        raise SettingsError(
            f"A key has up to {_LONGEST_KEY:,} plain ASCII characters on one line. Copy it again."
        )
