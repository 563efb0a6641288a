"""Looking at providers, and trying them out."""

import asyncio
import os
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from typing import Any, TypeVar, cast

from atlas_core.access import Role
from atlas_core.calls.replies import MediaReply, Reply
from atlas_core.engine import Engine
from atlas_core.engine.call import Caller
from atlas_core.engine.operations import call_alone
from atlas_core.errors import (
    ModelNotFoundError,
    ProviderNotFoundError,
    ProviderTimeoutError,
    SettingsError,
)
from atlas_core.events import Scope, new_id
from atlas_core.messages import MediaRequest, Request
from atlas_core.providers.base_models import with_base_models
from atlas_core.providers.endpoint import Endpoint, resolve
from atlas_core.providers.listing import ModelInfo
from atlas_core.providers.prices import ModelFacts
from atlas_core.services.base import EngineService, requires
from atlas_core.services.doctor.connection import ConnectionTest, check_connection
from atlas_core.services.operations import OperationsService
from atlas_core.services.provider_keys import check_key
from atlas_core.services.settings import SettingsService
from atlas_core.settings import Settings
from atlas_core.store.keys import ProviderKeys

T = TypeVar("T")

_LIST_SECONDS = 20
_TRIAL_SECONDS = 120.0


class ProviderService(EngineService):
    """For admins. Its coroutines raise the provider's errors."""

    @requires(Role.ADMIN)
    def endpoint(self, provider: str) -> Endpoint:
        """A saved provider's address and key in this process."""
        return self._engine.client(provider).endpoint

    @requires(Role.ADMIN)
    def unsaved_endpoint(self, settings: Settings, provider: str, key: str | None) -> Endpoint:
        """What a provider would be with these settings and this typed key, which may be empty.

        With None it has the key that is stored for its address, if any is. Raises if the settings
        could not be saved, so that a test sends no key where a call could not.
        """
        check_key(key or "")
        if settings != self._engine.settings:
            SettingsService(self._engine, self._viewer).check(settings)
        table = with_base_models(settings)[provider]
        address = resolve(provider, table, os.environ, {}).base_url
        keys = ProviderKeys(self._engine.db).load() if key is None else {(provider, address): key}
        return resolve(provider, table, os.environ, keys)

    @requires(Role.ADMIN)
    async def test(
        self, settings: Settings, endpoint: Endpoint, model: str | None
    ) -> ConnectionTest:
        """Send `unsaved_endpoint`'s result one small request. The result holds any error."""
        return await check_connection(self._engine, settings, endpoint, model, self._author)

    @requires(Role.ADMIN)
    def facts(self, model: str) -> ModelFacts:
        """The prices and the context window of a "provider/model"."""
        return self._engine.facts(model)

    @requires(Role.ADMIN)
    async def list_models(self, provider: str) -> list[ModelInfo]:
        """Ask a saved provider for its models."""
        client = self._engine.client(provider)
        try:
            return await _with_timeout(provider, client.models())
        except ModelNotFoundError:
            raise SettingsError(
                f"{client.endpoint.base_url} has no list of models. If calls fail too, check that "
                "this URL ends at the version, such as /v1."
            ) from None

    @requires(Role.ADMIN)
    async def list_voices(self, provider: str) -> list[str]:
        """Ask a provider for the ids of its voices."""
        voices = await _with_timeout(provider, self._engine.client(provider).voices())
        return [voice.id for voice in voices]

    @requires(Role.ADMIN)
    async def try_model(self, model: str, request: Request | MediaRequest) -> Reply | MediaReply:
        """One real call in the viewer's name, which is logged and charged."""
        scope = Scope(new_id(), self._author)
        if model in self._engine.settings.chains:  # That chain could answer from another model.
            caller = Caller(timeout=_TRIAL_SECONDS)
            reply = await call_alone(self._engine, model, request, scope, caller)
            return cast(Reply | MediaReply, reply)
        if isinstance(request, Request):
            return await self._engine.complete(model, request, scope, timeout=_TRIAL_SECONDS)
        return await self._engine.media(model, request, scope, timeout=_TRIAL_SECONDS)

    @requires(Role.ADMIN)
    def sandbox_faults(self) -> Mapping[str, str]:
        """The fault of each sandbox model that has one."""
        return dict(self._engine.sandbox.faults)

    @requires(Role.ADMIN)
    def set_sandbox_fault(self, model: str, fault: str | None) -> None:
        """Make a sandbox model fail, or with None heal it. An earlier fault's breakers close."""
        lifted = self._engine.sandbox.faults.get(model, fault) != fault
        self._engine.sandbox.set_fault(model, fault)
        if lifted:
            OperationsService(self._engine, self._viewer).close_breaker(f"sandbox/{model}")


def endpoints_of(engine: Engine) -> dict[str, Endpoint]:
    """Each provider's address and key in this process."""
    endpoints = {}
    for name in engine.settings.all_providers:
        with suppress(ProviderNotFoundError):  # A save has removed it just now.
            endpoints[name] = engine.client(name).endpoint
    return endpoints


async def _with_timeout(provider: str, request: Coroutine[Any, Any, T]) -> T:
    """A request for a list goes through no chain, and so has no timeout of its own."""
    try:
        return await asyncio.wait_for(request, _LIST_SECONDS)
    except TimeoutError:
        message = f"No list within {_LIST_SECONDS} seconds."
        raise ProviderTimeoutError(message, provider=provider) from None
