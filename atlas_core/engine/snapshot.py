"""One revision of the settings, with what a call needs of it worked out once."""

import asyncio
from collections.abc import Mapping
from functools import lru_cache

from atlas_core.errors import ProviderNotFoundError
from atlas_core.providers.client import ProviderClient
from atlas_core.providers.prices import ModelFacts, model_facts
from atlas_core.resilience.breaker import Breakers
from atlas_core.resilience.route import Route, plan_route
from atlas_core.settings import Settings

# Callers may name any "provider/model", so what is remembered about them has a bound.
_REMEMBERED = 1024


class Snapshot:
    """A call keeps the snapshot that it began with, whatever is saved meanwhile."""

    def __init__(
        self,
        settings: Settings,
        revision: int,
        clients: Mapping[str, ProviderClient],
        breakers: Breakers,
    ) -> None:
        self.settings = settings
        self.revision = revision
        self.clients = clients
        self._breakers = breakers
        self.route = lru_cache(_REMEMBERED)(self._route)
        self._facts: dict[str, ModelFacts] = {}

    def client(self, provider: str) -> ProviderClient:
        if provider not in self.clients:
            raise ProviderNotFoundError(provider, list(self.clients))
        return self.clients[provider]

    def identity(self, provider: str) -> str:
        return self.client(provider).endpoint.identity

    def facts(self, name: str) -> ModelFacts:
        """May block for a second the first time, while the price list loads."""
        facts = self._facts.get(name)
        if facts is None:
            provider, _, model = name.partition("/")
            endpoint = self.client(provider).endpoint
            own = self.settings.all_providers[provider].models.get(model)
            if len(self._facts) >= _REMEMBERED:
                self._facts.clear()
            facts = self._facts[name] = model_facts(endpoint, model, own)
        return facts

    async def load_facts(self, route: Route) -> None:
        """Make sure that `facts` holds up no event loop for this route's models."""
        for candidate in route.candidates:
            if candidate.name not in self._facts:
                await asyncio.to_thread(self.facts, candidate.name)

    def _route(self, target: str) -> Route:
        return plan_route(self.settings, target, self._breakers, self.identity)
