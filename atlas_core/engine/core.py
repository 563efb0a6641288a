"""The engine that every entry point uses."""

import asyncio
import atexit
import os
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, Any, cast

from atlas_core.agents.tools import Tool, Toolbox
from atlas_core.budgets.ledger import Ledger
from atlas_core.calls.middleware import CallStep, Middleware, MiddlewareStack
from atlas_core.calls.replies import MediaReply, Reply
from atlas_core.common import forks
from atlas_core.common.periodic import weakly
from atlas_core.demo.budget import demo_budget
from atlas_core.demo.sandbox import Sandbox
from atlas_core.engine.background import BackgroundWork
from atlas_core.engine.call import Caller, ModelCall
from atlas_core.engine.configuration import Configuration
from atlas_core.engine.dependencies import CallDependencies
from atlas_core.engine.latency_history import load_latencies
from atlas_core.engine.running import RunningCalls
from atlas_core.engine.snapshot import Snapshot
from atlas_core.errors import AtlasError, SettingsError, StorageError
from atlas_core.events import EventBus, Listener, Scope
from atlas_core.messages import MediaRequest, OnDelta, Request
from atlas_core.monitoring.tracing import Tracing
from atlas_core.providers.client import ProviderClient
from atlas_core.providers.endpoint import Endpoint
from atlas_core.providers.http import Transport
from atlas_core.providers.prices import ModelFacts
from atlas_core.providers.transport import NetworkTransport
from atlas_core.records.operations import Drain
from atlas_core.resilience.breakers import Breakers
from atlas_core.resilience.clock import Clock
from atlas_core.resilience.limiter import Limiter
from atlas_core.resilience.models import ModelStates
from atlas_core.settings import RetentionSettings, Settings
from atlas_core.store.breakers import BreakerRows
from atlas_core.store.database import Database
from atlas_core.store.drains import Drains
from atlas_core.store.in_flight import InFlightPublisher
from atlas_core.store.location import Location
from atlas_core.store.quotas import QuotaRows

if TYPE_CHECKING:
    from atlas_core.agents.runner import Runner

# The longest that a worker's call waits for its log rows.
_WRITE_SECONDS = 2.0
# Collected together with a dropped engine, their sessions would complain before they are closed.
_OPEN_TRANSPORTS: set[NetworkTransport] = set()


class Engine:
    """Follows the saved settings, unless it is given `settings` in their place."""

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        tools: Iterable[Callable[..., Any] | Tool] = (),
        middleware: Iterable[Middleware] = (),
        listeners: Iterable[Listener] = (),
        location: Location | None = None,
        transport_for: Callable[[Endpoint], Transport] | None = None,
        clock: Clock | None = None,
        environ: Mapping[str, str] = os.environ,
    ) -> None:
        location = location or Location.from_env()
        self.clock = clock or Clock()
        self.db = Database(location)
        transport_for = transport_for or self._own_transport
        self._configuration = Configuration(self.db, settings, environ, transport_for)
        self._drains = Drains(self.db)
        self.events = EventBus()
        self.middleware = MiddlewareStack([Tracing(lambda: self.settings), *middleware])
        self.sandbox = Sandbox()
        self._starting = threading.Lock()
        try:
            self.toolbox = Toolbox(
                tools,
                db=self.db,
                home=location.home,
                settings=lambda: self.settings,
                secrets=self.secrets,
                own_secrets=self._configuration.own_secrets,
                identity=lambda provider: self.client(provider).endpoint.identity,
            )
            self._configuration.save_starter_settings()
            self._build(settings or Settings(), 0, {})
            self.refresh()
        except BaseException:
            self.db.close()
            raise
        self._start()
        for listener in listeners:
            self.events.subscribe(listener)
        self._at_exit = weakly(self.close)
        atexit.register(self._at_exit)
        forks.in_child(self, Engine._leave_to_parent)

    def _build(self, settings: Settings, revision: int, drains: Mapping[str, Drain]) -> None:
        """Make what belongs to one process. A forked child does this again."""
        self.breakers = Breakers(self.clock, self.events.emit, BreakerRows(self.db))
        self._running = RunningCalls()
        self._states = ModelStates(self.breakers, Limiter(self.clock, QuotaRows(self.db)))
        self.dependencies = CallDependencies(
            self.clock,
            Random(),
            Ledger(self.db, self.clock),
            self.middleware,
            self._running,
            self.secrets,
            demo_budget,
            drains,
        )
        self._transport = NetworkTransport()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._began = self.clock.now()
        self._has_streamed = self._has_latencies = False
        self._refreshing = threading.Lock()
        self._configuration.start(settings, revision, self._states)

    def _start(self) -> None:
        self._in_flight = InFlightPublisher(self.db)
        jobs = [*map(weakly, (self.refresh, self._load_latencies, self._publish_in_flight))]
        self._background = BackgroundWork(
            self.db,
            self.clock,
            self.dependencies.ledger,
            self._configuration.given,
            jobs,
            weakly(self._retention),
        )
        self._unsubscribes = [*map(self.events.subscribe, self._background.listeners)]
        _OPEN_TRANSPORTS.add(self._transport)
        self.log = self._background.log
        self._process: int | None = os.getpid()

    def resume(self) -> None:
        """In a forked child, start this process's own threads. Elsewhere it does nothing."""
        if self._process in (os.getpid(), None):
            return
        forks.check()
        with self._starting:
            if not self.is_open:
                for unsubscribe in self._unsubscribes:
                    unsubscribe()
                vars(self).pop("runner", None)
                self._build(self.settings, self.revision, self.dependencies.drains)
                # Without the database the parent's settings serve, as they would in the parent.
                with suppress(StorageError, SettingsError):
                    self.refresh()
                self._start()

    def _leave_to_parent(self) -> None:
        forks.never_finalize(vars(self).copy())
        self._starting = threading.Lock()

    @cached_property
    def runner(self) -> "Runner":
        # Not before first use, since a program that only calls models needs none of it.
        with forks.no_fork:
            from atlas_core.agents.runner import Runner

        return Runner(self)

    @property
    def snapshot(self) -> Snapshot:
        return self._configuration.snapshot

    @property
    def settings(self) -> Settings:
        return self.snapshot.settings

    @property
    def revision(self) -> int:
        """The number of the revision in force; 0 for settings that were given."""
        return self.snapshot.revision

    @property
    def is_open(self) -> bool:
        return self._process == os.getpid()

    @property
    def storage_trouble(self) -> Exception | None:
        """Why the database could not be followed just now, if it could not."""
        if self.db.is_unresponsive:
            return StorageError("The database is not answering.")
        return self._background.trouble

    def client(self, provider: str) -> ProviderClient:
        return self.snapshot.client(provider)

    def facts(self, model: str) -> ModelFacts:
        return self.snapshot.model(model).facts

    def models_of(self, target: str) -> tuple[str, ...]:
        return tuple(candidate.name for candidate in self.snapshot.route(target).candidates)

    def secrets(self) -> frozenset[str]:
        """Every secret that this process knows, for taking them out of text."""
        return self._configuration.secrets()

    def refresh(self) -> None:
        """Take up the database's settings, keys, drains, breakers and limits now."""
        with self._refreshing:
            self._configuration.refresh()
            self.dependencies.drains = self._drains.active(self.clock.now())
        self.breakers.sync()
        self._states.keep_limits(self.settings)
        self._states.limiter.sync()

    async def complete(
        self,
        target: str,
        request: Request,
        scope: Scope,
        *,
        on_text: Callable[[str], object] | None = None,
        on_delta: OnDelta | None = None,
        on_event: Listener | None = None,
        on_attempt: Callable[[str], object] | None = None,
        on_lead: Callable[[str], object] | None = None,
        restartable: bool = False,
        timeout: float | None = None,
        patience: float | None = None,
    ) -> Reply:
        """One call for text, with all its retries, hedges and fallbacks.

        Args:
            target: A chain's name, or "provider/model".
            request: What to ask.
            scope: On whose behalf.
            on_text: Streams the answer, and receives its text alone.
            on_delta: Streams the answer, and receives every delta. Once it has a piece of a tool
                call, a failure is final.
            on_event: Receives this call's events.
            on_attempt: Receives a model's name just before a request to it. Requests can overlap.
            on_lead: Receives a model's name just before that model's first delta.
            restartable: The caller drops what it has on a `Restart` event, so a broken stream is
                replaced by the next model's answer. Otherwise it is resumed where that is possible.
            timeout: Seconds after which the call fails.
            patience: Seconds after which the caller will leave if it has heard nothing. A second
                attempt starts in time for that, as it does for `timeout`.

        Returns:
            The reply.

        Raises:
            AtlasError: See `docs/failures.md`.
        """
        caller = Caller(
            on_text, on_delta, on_event, on_attempt, on_lead, restartable, timeout, patience
        )
        self._has_streamed |= bool(on_text or on_delta)
        return cast(Reply, await self._call(target, request, scope, caller))

    async def media(
        self,
        target: str,
        request: MediaRequest,
        scope: Scope,
        *,
        timeout: float | None = None,
        patience: float | None = None,
    ) -> MediaReply:
        """One call for an image, speech, a transcript or vectors; otherwise as `complete`."""
        caller = Caller(timeout=timeout, patience=patience)
        return cast(MediaReply, await self._call(target, request, scope, caller))

    async def disconnect(self) -> None:
        """Close what lives on the event loop: calls, connections and MCP servers."""
        if self._process not in (os.getpid(), None):
            return
        # Calls first: one that lost its connection would blame its provider, and fall back.
        await self._running.stop()
        await self.toolbox.aclose()
        await self._transport.aclose()

    async def write_pending(self) -> None:
        """Wait briefly until the log, the spend and the breakers so far are in the database."""
        if self.is_open and self.log.failure is None:
            with suppress(StorageError, SettingsError):
                await self.db.run(self._background.flush, self._states, timeout=_WRITE_SECONDS)

    def close(self) -> None:
        """Write out what is pending, and close the database."""
        if not self.is_open:  # What a child has inherited is its parent's to write.
            return
        self._process = None
        atexit.unregister(self._at_exit)
        self._background.close(self._states)
        _OPEN_TRANSPORTS.discard(self._transport)
        self.db.close()

    def close_soon(self) -> None:
        """`aclose` without waiting, from any thread. Garbage collection may call it."""
        if self.is_open:
            if self._loop and not self._loop.is_closed():
                self._loop.call_soon_threadsafe(self._start_disconnecting)
            threading.Thread(target=self._close_when_idle, name="atlas-closing").start()

    def _start_disconnecting(self) -> None:
        self._disconnecting = asyncio.create_task(self.disconnect())

    def _close_when_idle(self) -> None:
        asyncio.run(self._running.stop())
        self.close()

    async def aclose(self) -> None:
        try:
            await self.disconnect()
        finally:
            await asyncio.to_thread(self.close)

    def check_open(self) -> None:
        """Raise `AtlasError` if it is closed. In a forked child, `resume` first."""
        self.resume()
        if self._process is None or self._running.stopping:
            raise AtlasError("This Atlas is closed. Make a new one.")

    def _call(
        self, target: str, request: Request | MediaRequest, scope: Scope, caller: Caller
    ) -> Awaitable[object]:
        self.check_open()
        self._loop = asyncio.get_running_loop()
        if not self.middleware.has("call"):
            return self._running.run(self._model_call(target, request, scope, caller))

        def innermost(step: CallStep) -> Awaitable[object]:
            return self._model_call(step.target, step.request, step.scope, caller)

        wrapped = self.middleware.wrap("call", innermost)
        return self._running.run(wrapped(CallStep(scope, target, request)))

    def _model_call(
        self, target: str, request: Request | MediaRequest, scope: Scope, caller: Caller
    ) -> Awaitable[Reply | MediaReply]:
        snapshot = self.snapshot
        call = ModelCall(self.dependencies, snapshot, request, scope, caller, self.events.emit)
        return call.run(snapshot.route(target))

    def _own_transport(self, endpoint: Endpoint) -> Transport:
        return self.sandbox if endpoint.scripted else self._transport

    def _publish_in_flight(self) -> None:
        attempts = self._states.in_flight()
        self._in_flight.publish(attempts, self.settings.is_scripted, self.clock.now())

    def _load_latencies(self) -> None:
        if self._has_streamed and not self._has_latencies:
            load_latencies(self.db, self.snapshot, before=self._began)
            self._has_latencies = True

    def _retention(self) -> RetentionSettings:
        return self.settings.retention
