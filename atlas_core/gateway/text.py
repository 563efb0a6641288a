"""A call for text in any protocol that the gateway serves, from its body to its last byte."""

import asyncio
from functools import partial
from typing import Any

from atlas_core.calls.replies import Reply
from atlas_core.errors import MalformedResponseError
from atlas_core.gateway import agents
from atlas_core.gateway.answer import AnswerComposer
from atlas_core.gateway.exchange import dollars
from atlas_core.gateway.history import ClientHistory
from atlas_core.gateway.routes import GatewayRequest, GatewayRoute, answer_headers
from atlas_core.messages import Delta, Request
from atlas_core.providers.faults.fault import Fault
from atlas_core.providers.protocols.registry import all_protocols
from atlas_core.providers.protocols.server import ServerSide
from atlas_core.providers.tokens import estimate_input_tokens
from atlas_core.providers.wire import Json

#: A stream's status waits this long for output, so that a quick failure has its own. After that,
#: a keep-alive goes out for each such interval in which nothing else did.
TICK_SECONDS = 4.0

_TICK, _END = object(), object()


class TextCall:
    """One request for text. `ask` is the only step that involves a model."""

    def __init__(
        self, call: GatewayRequest, server: ServerSide, body: Json, expanded: Json
    ) -> None:
        """`expanded` is `body` with the earlier answers that it refers to."""
        self._call = call
        self._server = server
        self._exchange = call.exchange
        self._history = ClientHistory(call.state, call.key)
        #: The models that have been asked, and what was left out for each.
        self._asked: list[str] = []
        self._dropped: dict[str, tuple[str, ...]] = {}
        reader = server.reader(expanded, call.exchange.headers)
        self._client = reader.read(on_sent=self._dropped.__setitem__)
        self._agent = agents.allowed_agent(call, self._client.target)
        assert self._client.request.native
        self._composer = AnswerComposer(
            server.writer(body, "", self._client.request.native.tool_forms)
        )

    async def answer(self) -> None:
        """Sends the response."""
        request = await self._history.restore(self._client, self._server.reader)
        try:
            await (self._stream(request) if self._client.stream else self._whole(request))
        except Fault as fault:  # In a field of the provider's reply that only the writer reads.
            raise MalformedResponseError(fault.message) from None

    async def ask(self, request: Request, **callbacks: Any) -> Reply:
        """The answer. `callbacks` are those of `Engine.complete` for a stream."""
        scope, patience = self._call.scope(self._client.user), self._exchange.patience
        target = self._client.target
        if self._agent is None:
            return await self._call.engine.complete(
                target, request, scope, patience=patience, **callbacks
            )
        # A run streams nothing, since any text but its last may yet be rejected.
        self._composer.writer.model = target
        agent = self._call.engine.settings.agent(self._agent)
        self._dropped[target] = agents.dropped_by_agent(agent, request)
        return await agents.run_agent(self._call, self._agent, request, scope)

    async def _whole(self, request: Request) -> None:
        reply = await self.ask(request)
        self._composer.writer.model = reply.model
        body = self._composer.whole(reply)
        await self._keep(reply)
        headers = answer_headers(reply.model, len(reply.attempts), reply.dropped, reply.cost)
        await self._exchange.send_json(200, body, headers)

    async def _stream(self, request: Request) -> None:
        queue: asyncio.Queue[Any] = asyncio.Queue()
        put = queue.put_nowait
        asking = asyncio.create_task(
            self.ask(request, on_delta=put, on_lead=put, on_attempt=self._asked.append)
        )
        asking.add_done_callback(lambda _: put(_END))
        try:
            await self._pass_on(queue)
            reply = asking.result()
        finally:
            # A cancelled call still has its connection to close and its cost to settle.
            asking.cancel()
            await asyncio.gather(asking, return_exceptions=True)
        self._composer.writer.model = reply.model
        self._composer.finish(reply)
        await self._keep(reply)
        writer = self._composer.writer
        if self._exchange.writer is None:
            headers = answer_headers(reply.model, len(reply.attempts), reply.dropped, reply.cost)
            await self._exchange.start_stream(writer, headers)
        elif self._agent and reply.cost is not None:
            await self._send(f": x-atlas-cost {dollars(reply.cost)}\n\n".encode())
        await self._exchange.send_events(writer.take(), last=True)

    async def _pass_on(self, queue: "asyncio.Queue[Any]") -> None:
        """Sends what the queue brings (a leading model's name, or a delta) until the call ends."""
        writer, loop = self._composer.writer, asyncio.get_running_loop()
        first_tick = min(TICK_SECONDS, (self._exchange.patience or 2 * TICK_SECONDS) / 2)
        timer = loop.call_later(first_tick, queue.put_nowait, _TICK)
        silent = True
        try:
            while (item := await queue.get()) is not _END:
                if isinstance(item, Delta):
                    self._composer.add(item)
                elif isinstance(item, str):
                    writer.model = item
                if queue.empty() and (events := writer.take()):
                    await self._send(events)
                    silent = False
                if item is _TICK:
                    if silent:
                        await self._send(writer.take() + writer.keep_alive)
                    silent, timer = True, loop.call_later(TICK_SECONDS, queue.put_nowait, _TICK)
        finally:
            timer.cancel()
        if events := writer.take():
            await self._send(events)

    async def _send(self, events: bytes) -> None:
        exchange, writer = self._exchange, self._composer.writer
        if exchange.writer is None:
            likely = writer.model or next(reversed(self._asked), "")
            headers = answer_headers(writer.model, len(self._asked), self._dropped.get(likely, ()))
            await exchange.start_stream(writer, headers)
        await exchange.send_events(events)

    async def _keep(self, reply: Reply) -> None:
        await self._history.keep(self._composer.writer.records, self._composer.turn, reply.message)


async def _serve(server: ServerSide, call: GatewayRequest) -> None:
    body = expanded = await call.exchange.read_json()
    if server.expand:
        expanded = await server.expand(body, ClientHistory(call.state, call.key).lookup)
    await call.exchange.while_connected(TextCall(call, server, body, expanded).answer())


async def _count(server: ServerSide, call: GatewayRequest) -> None:
    """Answers a request to count tokens with a high estimate, since any model may get the call."""
    client = server.reader(await call.exchange.read_json()).read()
    if agents.allowed_agent(call, client.target) is None:
        call.engine.models_of(client.target)
    await call.exchange.send_json(200, {"input_tokens": estimate_input_tokens(client.request)}, {})


def routes() -> list[GatewayRoute]:
    """Those of every protocol in the registry that the gateway serves."""
    return [
        GatewayRoute("POST", path, partial(serve, protocol.server), protocol.server)
        for protocol in all_protocols()
        for path, serve in ((protocol.server.path, _serve), (protocol.server.count_path, _count))
        if path
    ]
