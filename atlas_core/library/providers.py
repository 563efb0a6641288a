"""What the library can ask one provider, beside calls."""

from typing import TYPE_CHECKING

from atlas_core.providers.client import ProviderClient
from atlas_core.providers.listing import ModelInfo, Voice

if TYPE_CHECKING:
    from atlas_core.library.asynchronous import AsyncAtlas


class AsyncProvider:
    """One configured provider. Get it from `provider`."""

    def __init__(self, atlas: "AsyncAtlas", name: str) -> None:
        self.name = name
        self._atlas = atlas

    async def models(self) -> list[ModelInfo]:
        """Ask the provider for its models.

        Returns:
            One entry for each.

        Raises:
            ProviderError: The request failed.
        """
        return await self._client().models()

    async def voices(self) -> list[Voice]:
        """Ask the provider for its voices.

        Returns:
            One entry for each.

        Raises:
            ProviderError: The request failed.
            UnsupportedFeatureError: The provider has no list of voices.
        """
        return await self._client().voices()

    def _client(self) -> ProviderClient:
        self._atlas.engine.check_open()
        return self._atlas.engine.client(self.name)
