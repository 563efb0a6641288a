"""The small request that asks whether a silent model is alive."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from atlas_core.budgets.caps import Cap
from atlas_core.budgets.ledger import Reservation
from atlas_core.engine.dependencies import CallDependencies
from atlas_core.engine.model import Model
from atlas_core.engine.send import AttemptRequest, send
from atlas_core.errors import AtlasError, ProviderError
from atlas_core.events import Listener, Scope
from atlas_core.messages import (
    Delta,
    EmbeddingRequest,
    MediaRequest,
    Message,
    ReasoningPartDelta,
    Request,
)
from atlas_core.providers.liveness import LIVENESS_PROMPT, QUEUEING_OWNERS
from atlas_core.providers.tokens import estimate_input_tokens
from atlas_core.resilience.liveness import PROBE_SECONDS
from atlas_core.resilience.watchdog import Watchdog
from atlas_core.settings import TimeoutSettings

# The least that every protocol takes. It also ends a model's reasoning at once.
_OUTPUT_TOKENS = 16
_TEXT = Request((Message("user", LIVENESS_PROMPT),), max_output_tokens=_OUTPUT_TOKENS)
_EMBEDDING = EmbeddingRequest((LIVENESS_PROMPT,))
# A server with no preset is asked what it is once its probe has been silent for this long.
_IDENTIFY_AFTER = 2.0


@dataclass(slots=True)
class LivenessProbe:
    """One probe, which waits up to `seconds`. It is reserved for, logged and priced."""

    dependencies: CallDependencies
    model: Model
    scope: Scope
    caps: tuple[Cap, ...]
    emit: Listener
    seconds: float
    connect_timeout: float
    _had_output: bool = False
    _identifying: asyncio.Task[None] | None = None

    async def send(self, waiting: Request | MediaRequest) -> bool | None:
        """Whether the model is alive; None if nothing could be sent.

        A server that answers one request at a time would queue the probe, and an image or speech
        is too costly for one. They are asked for their list of models instead.
        """
        liveness = self.model.state.liveness
        try:
            if liveness.queues or not isinstance(waiting, Request | EmbeddingRequest):
                with self._watchdog():
                    await self.model.client.models()
            else:
                await self._ask(_TEXT if isinstance(waiting, Request) else _EMBEDDING)
        except ProviderError as error:
            if error.code == "idle":
                return False  # It went silent within a reply of a few tokens.
            # A refusal comes from a server that is alive. A proxy's timeout does not.
            return self._had_output or (error.status_code is not None and error.kind != "timeout")
        except AtlasError:
            return None
        return True

    async def _ask(self, request: Request | EmbeddingRequest) -> None:
        reservation = await self._reserve(request) if self.caps else None
        watchdog = self._watchdog()

        def note_output(delta: Delta) -> None:
            self._hear()
            reasoning = isinstance(delta, ReasoningPartDelta)
            watchdog.output(self.dependencies.clock.monotonic(), reasoning=reasoning)

        on_delta = note_output if request is _TEXT else None
        attempt = AttemptRequest(
            self.model, request, self.scope, watchdog, self.connect_timeout, on_delta
        )
        attempt.reservation, attempt.number = reservation, 0
        timer = self.dependencies.clock.call_later(_IDENTIFY_AFTER, self._start_identifying)
        try:
            await send(self.dependencies, attempt, self.emit)
        finally:
            timer.cancel()
            if self._identifying:
                self._identifying.cancel()

    async def _reserve(self, request: Request | EmbeddingRequest) -> Reservation:
        output = _OUTPUT_TOKENS if request is _TEXT else 0
        return await self.dependencies.ledger.reserve(
            self.caps,
            scope=self.scope,
            model=self.model.name,
            facts=self.model.facts_for(request),
            input_tokens=estimate_input_tokens(request),
            output_limit=output or None,
            most_output=output,
            deadline=self.dependencies.clock.monotonic() + self.seconds,
            emit=self.emit,
            if_blocked="pass",
        )

    def _watchdog(self) -> Watchdog:
        clock, seconds = self.dependencies.clock, self.seconds
        idle = min(seconds, PROBE_SECONDS)
        limits = TimeoutSettings(first_token=seconds, idle=idle, response=seconds)
        deadline = clock.monotonic() + 2 * seconds
        return Watchdog(
            self.model.parsed,
            limits,
            clock,
            streamed=True,
            deadline=deadline,
            message="The probe got no reply.",
        )

    def _hear(self) -> None:
        self._had_output = True
        self.model.state.liveness.probed = self.dependencies.clock.monotonic()

    def _start_identifying(self) -> None:
        if not self._had_output and self.model.client.endpoint.preset.name == "custom":
            self._identifying = asyncio.create_task(self._identify())

    async def _identify(self) -> None:
        with suppress(ProviderError):
            if any(each.owner in QUEUEING_OWNERS for each in await self.model.client.models()):
                self.model.state.liveness.queues = True
                self._hear()
