"""One provider, in neutral terms."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from atlas_core.errors import ProviderError
from atlas_core.messages import (
    Completion,
    EmbeddingRequest,
    Media,
    MediaRequest,
    OnDelta,
    Request,
    Usage,
)
from atlas_core.providers.capabilities import check, require
from atlas_core.providers.clouds import CloudRequest
from atlas_core.providers.endpoint import Endpoint
from atlas_core.providers.exchange import ProviderExchange
from atlas_core.providers.hints import RefusedHints
from atlas_core.providers.http import Transport
from atlas_core.providers.listing import ModelInfo, Voice, gather, read_model, read_voice
from atlas_core.providers.outgoing import hint_paths, write_request
from atlas_core.providers.protocols.base import Target, WireProtocol
from atlas_core.providers.protocols.registry import protocol_named
from atlas_core.providers.tokens import estimate_input_tokens
from atlas_core.providers.wire import Json

_REMEMBERED_MODELS = 1024
_WANTS_OTHER_PROTOCOL = re.compile(
    r"\bresponses\b|operation does not work|\btools?\b.{0,80}\breason|\breason.{0,80}\btools?\b"
)


class ProviderClient:
    """A call is one HTTP request, with no retry and no timer but the connection's.

    Only embeddings take more, where the texts are too many for one. It raises only `AtlasError`,
    and cancelling it closes the connection.
    """

    def __init__(self, endpoint: Endpoint, transport: Transport) -> None:
        self.endpoint = endpoint
        self._protocol = protocol_named(endpoint.protocol)
        self._refused = RefusedHints()
        self._exchange = ProviderExchange(endpoint, self._protocol, transport)
        #: The protocol of a model's usual requests, and its `Target`.
        self._usual = lru_cache(_REMEMBERED_MODELS)(lambda model: _served(endpoint, model))
        #: Where a model goes that refuses the usual protocol.
        self._other = None if endpoint.protocol_is_fixed else endpoint.preset.other_protocol

    def needs_output_limit(self, model: str) -> bool:
        """Whether every request to the model must state its output limit."""
        return self._usual(model)[0].needs_output_limit

    def check(self, model: str, request: Request | MediaRequest) -> None:
        """Raises `UnsupportedFeatureError` for what this model could not be told."""
        check(self.endpoint, *self._route(model, request), request)

    async def complete(self, model: str, request: Request, *, connect_timeout: float) -> Completion:
        """The whole answer, not streamed."""
        return await self._answer(model, request, None, connect_timeout)

    async def stream(
        self, model: str, request: Request, on_delta: OnDelta, *, connect_timeout: float
    ) -> Completion:
        """The whole answer, after `on_delta` has been given each piece of it."""
        return await self._answer(model, request, on_delta, connect_timeout)

    async def media(self, model: str, request: MediaRequest, *, connect_timeout: float) -> Media:
        """Images, speech, a transcript or vectors."""
        self.check(model, request)
        size = self._usual(model)[1].profile.embedding_batch
        if not isinstance(request, EmbeddingRequest) or request.count <= size:
            return await self._media(model, request, connect_timeout)
        done: list[Media] = []
        for start in range(0, request.count, size):
            batch = request.batch(start, start + size)
            try:
                done.append(await self._media(model, batch, connect_timeout))
            except ProviderError as error:
                # The batches that were answered are billed all the same.
                answered = request.batch(0, start)
                error.usage = _usage_of(done, answered) if done else error.usage
                raise
        vectors = tuple(vector for each in done for vector in each.vectors)
        return replace(done[-1], vectors=vectors, usage=_usage_of(done, request))

    async def models(self) -> list[ModelInfo]:
        """The models that the provider lists, without the retired ones.

        A cloud has no list at this address. Once its credentials are found, these are the models
        that the settings name and that its preset suggests.
        """
        if self.endpoint.cloud:
            await self._exchange.sign_in()
            known = dict.fromkeys((*self.endpoint.preset.known_models, *self.endpoint.models))
            return [ModelInfo(model, model) for model in known]
        query = self._protocol.models_query
        return await gather(self._exchange, "/models", query, "models", read_model)

    async def voices(self) -> list[Voice]:
        """The voices that it has for speech."""
        require(self.endpoint, "voices")
        quirks = self.endpoint.preset.media
        assert self._protocol.media
        path = self._protocol.media.voices_path(quirks)
        if path is None:
            return [Voice(name, name.title()) for name in quirks.voices]
        return await gather(self._exchange, path, {}, "voices", read_voice)

    def _route(self, model: str, request: Request | MediaRequest) -> tuple[WireProtocol, Target]:
        protocol, target = self._usual(model)
        if self._other and isinstance(request, Request):
            profile, refusal = target.profile, _refusal_name(request)
            if (
                (request.tools and profile.tools_need_responses and profile.reasons(request))
                or refusal in request.omit
                or self._refused.has(model, refusal)
            ):
                return protocol_named(self._other), replace(target, protocol=self._other)
        return protocol, target

    async def _media(self, model: str, request: MediaRequest, connect_timeout: float) -> Media:
        protocol = self._usual(model)[0]
        assert protocol.media
        call = protocol.media.plan(model, request, self.endpoint.preset.media)
        path, body, _ = self._addressed(protocol, model, call.path, call.body)
        sent = self._exchange.request(path, connect_timeout, body, call.upload)
        media, request_id, status = await self._exchange.fetch(sent, model, call.read)
        return replace(
            media, provider_request_id=request_id, rate_limits=status, dropped=call.dropped
        )

    async def _answer(
        self, model: str, request: Request, on_delta: OnDelta | None, connect_timeout: float
    ) -> Completion:
        (protocol, target), streamed = self._route(model, request), on_delta is not None
        outgoing = write_request(protocol, target, request, streamed, self._refused)
        if request.native and request.native.on_sent:
            request.native.on_sent(target.source, outgoing.dropped)
        path, body, headers = self._addressed(
            protocol, model, protocol.path(model, streamed), outgoing.body, outgoing.headers
        )
        sent = self._exchange.request(path, connect_timeout, body)
        if headers:
            sent.set_headers(headers)
        decoder = protocol.decoder(target.source, on_delta, request)
        try:
            answer = await self._exchange.answer(sent, model, decoder, streamed=streamed)
        except ProviderError as error:
            can_move = self._other not in (None, protocol.name) and error.status_code in (400, 404)
            if can_move and _WANTS_OTHER_PROTOCOL.search(error.provider_message.lower()):
                self._refused.suspect(model, _refusal_name(request), error)
            paths = hint_paths(protocol, target, request)
            self._refused.diagnose(model, error, outgoing.body, paths)
            raise
        self._refused.confirm(model, request.omit)
        return replace(answer, dropped=outgoing.dropped) if outgoing.dropped else answer

    def _addressed(
        self,
        protocol: WireProtocol,
        model: str,
        path: str,
        body: Json,
        headers: Mapping[str, str] | None = None,
    ) -> CloudRequest:
        if not (cloud := self.endpoint.cloud):
            return CloudRequest(path, body, headers)
        all_headers = {**self.endpoint.headers, **(headers or {})}
        return cloud.wrap(protocol.name, model, CloudRequest(path, body, all_headers))


def _served(endpoint: Endpoint, model: str) -> tuple[WireProtocol, Target]:
    protocol, source = endpoint.protocol_for(model), f"{endpoint.name}/{model}"
    target = Target(model, source, protocol, endpoint.preset, profile=endpoint.profile_of(model))
    return protocol_named(protocol), target


def _refusal_name(request: Request) -> str:
    """A model that refuses its usual protocol is remembered as if that were a hint."""
    return "protocol_with_tools" if request.tools else "protocol"


def _usage_of(batches: list[Media], request: EmbeddingRequest) -> Usage:
    told = [each.usage for each in batches if each.usage]
    if len(told) < len(batches):
        return Usage(estimate_input_tokens(request), 0, estimated=True)
    return sum(told[1:], told[0])
