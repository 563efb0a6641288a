"""The gateway's routes, as a plain ASGI app."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace

from starlette.types import ASGIApp, Receive, Scope, Send

from atlas_core import errors
from atlas_core.common.redaction import redact
from atlas_core.engine import Engine
from atlas_core.gateway import embeddings, media, models, text
from atlas_core.gateway.exchange import ClientExchange, Load, Refusal
from atlas_core.gateway.http_errors import HttpError, http_error
from atlas_core.gateway.key_limits import KeyLimits
from atlas_core.gateway.routes import GatewayRequest, GatewayRoute
from atlas_core.providers.protocols.registry import all_protocols
from atlas_core.providers.protocols.server import ServerSide
from atlas_core.records.keys import GatewayKey
from atlas_core.services.client_state import ClientState
from atlas_core.services.keyring import Keyring

logger = logging.getLogger("atlas")

#: The modules that serve the gateway's addresses.
ROUTES = (*text.routes(), *embeddings.ROUTES, *media.ROUTES, *models.ROUTES)

_KEY_HEADERS = ("authorization", "x-api-key", "api-key")
_QUOTED_CHARACTERS = 2000
_NO_METRICS = "This key may not read the metrics. An admin can allow it on the Access page."
# A call needs the database for nothing else.
_NO_DATABASE = (
    "The call was not sent, because its budget cannot be checked while the database is away. "
    "Try again later."
)


class Gateway:
    """Serves everything below /v1, on the engine's loop. Making and closing one both block."""

    def __init__(
        self,
        engine: Engine,
        user_for: Callable[[GatewayKey, str | None], str | None] = lambda key, named: named,
    ) -> None:
        """Every `user` that a request names must pass through `user_for`, which must not block."""
        self._user_for = user_for
        self._engine = engine
        self._keyring = Keyring(engine)
        engine.middleware.add_outermost(KeyLimits(engine, self._keyring))
        self._state = ClientState(engine)
        self._routes = {route.path: route for route in ROUTES}
        self._servers = [protocol.server for protocol in all_protocols()]
        self._load = Load()

    def close(self) -> None:
        """Stops following the database."""
        self._keyring.close()
        self._state.close()

    def guarded(self, app: ASGIApp, permits: Callable[[GatewayKey], bool]) -> ASGIApp:
        """The metrics' `app`, for the gateway keys that `permits`, which must not block."""

        async def check_first(scope: Scope, receive: Receive, send: Send) -> None:
            exchange = self._exchange(scope, receive, send)
            try:
                if not permits(await self._authenticate(exchange)):
                    raise Refusal(403, "access_denied", _NO_METRICS)
            except Refusal as refusal:
                await exchange.send_error(refusal.answer)
            else:
                await app(scope, receive, send)

        return check_first

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = self._exchange(scope, receive, send)
        try:
            await self._serve(scope["method"], exchange)
        except Refusal as refusal:
            await exchange.send_error(refusal.answer, refusal.attempts)
        except errors.AtlasError as error:
            await exchange.send_error(self._explained(error, exchange.server), error.attempts)
        except asyncio.CancelledError:
            # Only the server cancels a request, when its grace period is over.
            message = "The server is shutting down. Send the request again."
            await exchange.send_error(Refusal(503, "shutting_down", message).answer)
        except Exception:
            logger.exception("The gateway failed on request %s", exchange.request_id)
            message = "The gateway had an internal error."
            await exchange.send_error(HttpError(500, "internal_error", message))

    def _exchange(self, scope: Scope, receive: Receive, send: Send) -> ClientExchange:
        exchange = ClientExchange(scope, receive, send, self._load, self._servers[0])
        route = self._route(exchange.path)
        by_header = (each for each in self._servers if each.client_header in exchange.headers)
        exchange.server = (route and route.server) or next(by_header, exchange.server)
        return exchange

    def _route(self, path: str) -> GatewayRoute | None:
        folder = path[1:].partition("/")[0]
        return self._routes.get(path) or self._routes.get(f"/{folder}/")

    async def _serve(self, method: str, exchange: ClientExchange) -> None:
        key, route = await self._authenticate(exchange), self._route(exchange.path)
        if route is None:
            paths = ", ".join(f"/v1{path.rstrip('/')}" for path in self._routes)
            raise Refusal(404, "unknown_url", f"This gateway serves {paths}.")
        if method != route.method:
            raise Refusal(405, "method_not_allowed", f"Use {route.method} at this address.")
        with exchange.counted() if method == "POST" else nullcontext():
            await route.serve(
                GatewayRequest(exchange, key, self._engine, self._state, self._user_for)
            )

    async def _authenticate(self, exchange: ClientExchange) -> GatewayKey:
        """The request's gateway key. Every key header is tried, since one may be a placeholder."""
        tokens = list(_tokens(exchange.headers))
        if not tokens:
            message = "Send a gateway key as `Authorization: Bearer KEY` or `x-api-key: KEY`."
            raise Refusal(401, "invalid_api_key", f"{message} `atlas keys create NAME` makes one.")
        try:
            key = await self._keyring.find(tokens)
        except errors.StorageError:
            message = "The key cannot be checked while the database is away."
            raise Refusal(503, "storage", message) from None
        if key is None:
            message = "This gateway key is unknown or has been revoked."
            raise Refusal(401, "invalid_api_key", message)
        if key.state(time.time()) == "expired":
            raise Refusal(
                401, "invalid_api_key", "This gateway key has expired. Ask for a new one."
            )
        return key

    def _explained(self, error: errors.AtlasError, server: ServerSide) -> HttpError:
        answer = http_error(error)
        if answer.status == 404:
            message = f"{answer.message} /v1/models lists the chains and models."
            return replace(answer, code="model_not_found", param="model", message=message)
        if isinstance(error, errors.StorageError):
            return replace(answer, message=_NO_DATABASE)
        if isinstance(error, errors.InvalidRequestError) and error.provider:
            # The whole request is the caller's own, and only the provider knows what is wrong.
            secrets = self._engine.secrets()
            said = redact(error.provider_message, secrets)[:_QUOTED_CHARACTERS]
            message = f"{answer.message} {error.source} said: {said}"
            answer = replace(
                answer, message=message, param=error.param and redact(error.param, secrets)
            )
        return replace(answer, param=server.parameters.get(answer.param or "", answer.param))


def _tokens(headers: Mapping[str, str]) -> Iterator[bytes]:
    for name in _KEY_HEADERS:
        token = headers.get(name, "")
        if name == "authorization":
            scheme, _, token = token.partition(" ")
            token = token if scheme.lower() == "bearer" else ""
        if token := token.strip(" \t"):
            yield token.encode("latin-1")
