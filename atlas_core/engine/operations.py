"""Probes and drills, and the logging of an operator's actions."""

from collections.abc import Collection
from dataclasses import replace

from atlas_core.calls.replies import Result
from atlas_core.common.model_name import ModelName
from atlas_core.engine.call import Caller, ModelCall
from atlas_core.engine.core import Engine
from atlas_core.engine.model import Model
from atlas_core.engine.snapshot import Snapshot
from atlas_core.errors import InvalidRequestError
from atlas_core.events import BreakerChanged, OperatorAction, Scope, Traffic, new_id
from atlas_core.messages import MediaRequest, Message, Request
from atlas_core.providers.client import ProviderClient
from atlas_core.providers.scripted import failing_transport
from atlas_core.resilience import state as transitions
from atlas_core.resilience.breakers import Breakers
from atlas_core.resilience.models import ModelStates
from atlas_core.resilience.route import Route
from atlas_core.resilience.state import BreakerKey
from atlas_core.settings import HedgingSettings, RetrySettings
from atlas_core.store.breakers import BreakerRows

_PING = Request((Message("user", "Reply with the single word: ready"),))
_PING_SECONDS = 60.0


async def probe(engine: Engine, model: str, *, author: str | None) -> Result:
    """One small request, past breakers and drains. An answer closes the model's breakers.

    `author` is None for a scheduled probe.
    """
    if not ModelName.parse(model).id:
        raise InvalidRequestError('A probe goes to one "provider/model".')
    route, request_id = _isolated_route(engine, model, is_chain=False), new_id()
    if author:
        log_action(engine, "probe", model, author, "A probe was sent.", request_id)
    reply = await _ping(engine, route, Scope(request_id, author, traffic="probe"))
    # Only under the key that was tried: the answer proves nothing about another process's.
    tried = route.candidates[0].state
    keys = (tried.model_breaker.key, tried.provider_breaker.key)
    await engine.db.run(close_breakers, engine, keys, author, "A probe succeeded.")
    return reply


async def drill(engine: Engine, chain: str, backup: str, *, author: str) -> Result:
    """One request that only `backup` can answer: the chain's earlier models are made to fail."""
    route, request_id = _isolated_route(engine, chain, is_chain=True), new_id()
    names = [model.name for model in route.candidates]
    if backup not in names[1:]:
        raise InvalidRequestError(
            f"{backup} is not a backup of chain {chain}. "
            "A drill needs a model to fail and one after it to answer."
        )
    *earlier, proven = route.candidates[: names.index(backup) + 1]
    failing = (
        replace(each, client=ProviderClient(each.client.endpoint, failing_transport("overloaded")))
        for each in earlier
    )
    log_action(engine, "drill", backup, author, f"Chain {chain} was drilled.", request_id)
    route = replace(route, candidates=(*failing, proven))
    return await _ping(engine, route, Scope(request_id, author, traffic="drill"))


async def call_alone(
    engine: Engine, model: str, request: Request | MediaRequest, scope: Scope, caller: Caller
) -> Result:
    """One call to a "provider/model", with no retry. It bypasses the breakers."""
    publish = engine.events.emit
    call = ModelCall(engine.dependencies, engine.snapshot, request, scope, caller, publish)
    return await call.run(_isolated_route(engine, model, is_chain=False))


def _isolated_route(engine: Engine, target: str, *, is_chain: bool) -> Route[Model]:
    """The target's route with one plain attempt a model, on breakers that nobody else sees."""
    private = ModelStates(
        Breakers(engine.clock, lambda event: None), engine.snapshot.states.limiter
    )
    # A chain may have a model's name, and a probe must reach the model itself.
    settings = engine.settings if is_chain else engine.settings.model_copy(update={"chains": {}})
    route = Snapshot(settings, 0, engine.snapshot.clients, private).route(target)
    plain = {"retry": RetrySettings(max_attempts=1), "hedging": HedgingSettings(enabled=False)}
    return replace(route, settings=route.settings.model_copy(update=plain))


async def _ping(engine: Engine, route: Route[Model], scope: Scope) -> Result:
    caller, publish = Caller(timeout=_PING_SECONDS), engine.events.emit
    call = ModelCall(engine.dependencies, engine.snapshot, _PING, scope, caller, publish)
    return await call.run(route)


def close_breakers(
    engine: Engine, keys: Collection[BreakerKey], author: str | None, why: str
) -> None:
    """Close these breakers for every process. It blocks on the database."""
    engine.breakers.sync()
    rows = BreakerRows(engine.db)
    for key, state in rows.load().items():
        if key in keys:
            rows.update(key, transitions.closed)
            if state.opened_at is not None:
                now, scope = engine.clock.now(), _scope(engine, key.name, author)
                engine.events.emit(
                    BreakerChanged(
                        time=now, scope=scope, model=key.name, state="closed", message=why
                    )
                )
    engine.breakers.sync()


def _scope(engine: Engine, name: str, author: str | None, request_id: str | None = None) -> Scope:
    traffic: Traffic = "sandbox" if engine.settings.is_scripted(name) else "live"
    return Scope(request_id, author, traffic=traffic)


def log_action(
    engine: Engine, kind: str, name: str, author: str, message: str, request_id: str | None = None
) -> None:
    """Emit an `OperatorAction` about a provider or a model."""
    scope, now = _scope(engine, name, author, request_id), engine.clock.now()
    engine.events.emit(
        OperatorAction(time=now, scope=scope, kind=kind, model=name, message=message)
    )
