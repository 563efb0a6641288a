"""Tests a provider's address and key, saved or not, with one real request."""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

from atlas_core.calls.replies import MediaReply, Reply
from atlas_core.engine import Engine
from atlas_core.engine.call import Caller, ModelCall
from atlas_core.engine.snapshot import Snapshot
from atlas_core.errors import AtlasError, ProviderError, SettingsError
from atlas_core.events import Event, Scope, new_id
from atlas_core.messages import EmbeddingRequest, Message, Request
from atlas_core.providers.client import ProviderClient
from atlas_core.providers.endpoint import Endpoint
from atlas_core.providers.protocols.registry import protocol_named
from atlas_core.providers.transport import NetworkTransport
from atlas_core.resilience.breakers import Breakers
from atlas_core.resilience.models import ModelStates
from atlas_core.services.doctor.checks import EMBEDDING_CHECKS, TEXT_CHECKS, checks_of
from atlas_core.settings import HedgingSettings, RetrySettings, Settings

_PROMPT = "Reply with the single word: ready"
#: Leaves a reasoning model room to think a little.
_OUTPUT_TOKENS = 1024
_SECONDS = 60.0
_VERSION = re.compile(r"/v\d+\w*(?=/|$)")


@dataclass(frozen=True, slots=True)
class ConnectionTest:
    """What one test found. Only a `reply` proves the key, since some lists of models are public."""

    endpoint: Endpoint
    #: Unix time.
    time: float
    #: The ids that the provider lists, those for text first.
    listed: list[str]
    #: The id of the model that was asked, if any was.
    model: str | None = None
    reply: Reply | MediaReply | None = None
    error: AtlasError | None = None
    #: Where the API probably is, if nothing answers at the endpoint's address.
    likely_address: str | None = None


async def check_connection(
    engine: Engine, settings: Settings, endpoint: Endpoint, model: str | None, author: str
) -> ConnectionTest:
    """List the models, and ask `model`, or else the likeliest one. `settings` hold the provider."""
    listed: list[str] = []
    reply: Reply | MediaReply | None = None
    error: AtlasError | None = None
    async with NetworkTransport() as transport:
        client = ProviderClient(endpoint, transport)
        try:
            listed = text_models_first(each.id for each in await client.models())
        except ProviderError as failure:
            error = failure
        list_error = error
        model = model or next(filter(checks_of, likeliest_first(endpoint, listed)), None)
        # A server may have no list, and a key may lack the right to read it.
        if model and not (error and error.kind in ("connection", "timeout")):
            try:
                reply, error = await _ask(engine, settings, client, model, author), None
            except AtlasError as failure:
                error = failure
    likely = None
    if _finds_no_api(list_error) and _finds_no_api(error):
        likely = likely_address(endpoint)
        advice = f"It is probably {likely}." if likely else "Check it, and the protocol."
        error = SettingsError(f"No API answers at {endpoint.base_url}. {advice}")
    return ConnectionTest(endpoint, engine.clock.now(), listed, model, reply, error, likely)


def text_models_first(ids: Iterable[str]) -> list[str]:
    return sorted(ids, key=lambda model: checks_of(model) is not TEXT_CHECKS)


def likeliest_first(endpoint: Endpoint, listed: list[str]) -> list[str]:
    """The listed models, after the preset's usual one if this address is likely to serve it."""
    usual = endpoint.preset.default_model
    if usual and (usual in listed or not listed or endpoint.base_url == endpoint.preset.base_url):
        return list(dict.fromkeys([usual, *listed]))
    return listed


def likely_address(endpoint: Endpoint) -> str | None:
    """The address as it would be if it ended at the version; None where it already does."""
    given = urlsplit(endpoint.base_url)
    if version := _VERSION.search(given.path):
        path = given.path[: version.end()]
    else:
        usual = urlsplit(endpoint.preset.base_url or "").path
        path = usual or given.path + protocol_named(endpoint.protocol).version_path
    return None if path == given.path else given._replace(path=path).geturl()


def _finds_no_api(error: AtlasError | None) -> bool:
    """Whether the server knows no such path, or answers it with a web page."""
    return isinstance(error, ProviderError) and (
        error.status_code in (404, 405) or error.kind == "malformed_response"
    )


async def _ask(
    engine: Engine, settings: Settings, client: ProviderClient, model: str, author: str
) -> Reply | MediaReply:
    """One attempt under the budgets for all calls. It bypasses shared breakers and limits."""
    endpoint = client.endpoint
    plain = {"retry": RetrySettings(max_attempts=1), "hedging": HedgingSettings(enabled=False)}
    states, target = ModelStates(Breakers(engine.clock, _ignore)), f"{endpoint.name}/{model}"
    clients = {endpoint.name: client}
    asked = Snapshot(settings, 0, clients, states).model(target)
    is_priced = await asyncio.to_thread(lambda: asked.facts.priced)
    budgets = {
        # A spent budget must refuse the test, and not let another provider pass it.
        name: budget.model_copy(update={"when_spent": None})
        for name, budget in settings.budgets.items()
        # A dollar budget skips an unpriced model, and one of a new provider has no price yet.
        if is_priced or budget.usd is None
    }
    settings = settings.model_copy(update=plain | {"chains": {}, "budgets": budgets})
    snapshot = Snapshot(settings, 0, clients, states)
    request: Request | EmbeddingRequest
    if checks_of(endpoint.base_id(model)) is EMBEDDING_CHECKS:
        request = EmbeddingRequest((_PROMPT,))
    else:
        request = Request((Message("user", _PROMPT),), max_output_tokens=_OUTPUT_TOKENS)
    # In the log, a result from an unsaved address or key would pass for the saved provider's.
    saved = engine.snapshot.clients.get(endpoint.name)
    publish = engine.events.emit if saved and saved.endpoint == endpoint else _ignore
    scope, caller = Scope(new_id(), author, traffic="probe"), Caller(timeout=_SECONDS)
    call = ModelCall(engine.dependencies, snapshot, request, scope, caller, publish)
    return await call.run(snapshot.route(target))


def _ignore(event: Event) -> None:
    pass
