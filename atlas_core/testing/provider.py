"""The scripted provider on a clock that skips, standing in for every provider of an engine."""

import math
import threading
from contextvars import ContextVar

from atlas_core.providers.auth import NoNetwork
from atlas_core.providers.endpoint import Endpoint
from atlas_core.providers.http import HttpRequest, HttpResponse, Transport
from atlas_core.providers.liveness import LIVENESS_PROMPT
from atlas_core.providers.scripted import Received, ScriptedProvider, Step
from atlas_core.providers.scripted.steps import Pause
from atlas_core.testing.clock import SkippingClock

# An HTTP request does not name the provider as the settings do.
_PROVIDER: ContextVar[str] = ContextVar("provider")


class SkippingProvider(ScriptedProvider):
    """Knows models as "provider/model". A pause moves the clock, and takes no real time."""

    keep_alive_seconds = 15.0

    def __init__(self, clock: SkippingClock, *steps: Step) -> None:
        super().__init__(*steps)
        self._clock = clock

    def transport_for(self, endpoint: Endpoint) -> Transport:
        return _NamedTransport(self, endpoint.name)

    def next_step(self, received: Received) -> Step:
        received.model = f"{_PROVIDER.get()}/{received.model}"
        return super().next_step(received)

    async def pause(self, pause: Pause, received: Received) -> None:
        # No caller waits for a probe, so one that hangs must not make time pass.
        idle_probe = pause == math.inf and received.prompt == LIVENESS_PROMPT
        if isinstance(pause, threading.Event) or idle_probe:
            await super().pause(pause, received)
        elif pause:
            await self._clock.sleep(pause)


class _NamedTransport(NoNetwork):
    def __init__(self, provider: SkippingProvider, name: str) -> None:
        self._provider = provider
        self._name = name

    async def send(self, request: HttpRequest) -> HttpResponse:
        _PROVIDER.set(self._name)
        return await self._provider.send(request)
