"""A short outage of a sandbox of its own, met by real engine traffic with and without a chain."""

import asyncio
from dataclasses import dataclass, replace
from typing import NamedTuple

from atlas_core.demo.sandbox import Sandbox
from atlas_core.engine.call import Caller, ModelCall
from atlas_core.engine.core import Engine
from atlas_core.engine.snapshot import Snapshot
from atlas_core.errors import AtlasError
from atlas_core.events import Attempt, BreakerChanged, Event, Scope, new_id
from atlas_core.messages import Message, Request
from atlas_core.providers.client import ProviderClient
from atlas_core.resilience.breakers import Breakers
from atlas_core.resilience.models import ModelStates
from atlas_core.resilience.state import STALLED
from atlas_core.settings import Settings

PRIMARY, BACKUP = "sandbox/primary", "sandbox/backup"
CHAINS = PROTECTED, UNPROTECTED = "outage", "outage-no-fallback"
SECONDS = 28
REQUESTS_A_SECOND = 4
#: Seconds after which a caller leaves. It does not announce that.
GIVE_UP_AFTER = 13
#: From which second the primary has which fault.
SCRIPT = ((0, None), (2, "timeout"), (15, None), (19, "overloaded"), (22, None))
#: Seconds until an open breaker is probed. The default would make the outage minutes long.
RESET_TIMEOUT = 4

_QUESTION = Request((Message("user", "Hello"),))


def settings_of(chain: str, threshold: int) -> Settings:
    """The settings of one side of the outage. The protected one has the default timeouts."""
    tables: dict[str, object]
    if chain == PROTECTED:
        models = [PRIMARY, BACKUP]
        tables = {"breaker": {"failure_threshold": threshold, "reset_timeout": RESET_TIMEOUT}}
    else:
        models = [PRIMARY]
        tables = {
            "retry": {"max_attempts": 1},
            "hedging": {"enabled": False},
            "breaker": {"failure_threshold": 10**6, "min_calls": 10**6},
        }
    return Settings.from_dict({"chains": {chain: {"models": models}}, **tables})


def fault_at(second: float) -> str | None:
    """The primary's fault at that second of the outage."""
    return [fault for since, fault in SCRIPT if since <= second][-1]


@dataclass(frozen=True, slots=True)
class OutageRequest:
    """One request of the outage, as it stands."""

    chain: str
    #: Seconds into the outage at which the request was sent.
    sent: float
    request_id: str
    #: Seconds until it ended; None while its caller waits.
    wait: float | None = None
    #: Who answered; None if nobody did.
    model: str | None = None
    attempts: int = 0
    gave_up: bool = False


class OutageProbe(NamedTuple):
    """A liveness probe of the primary that has ended."""

    sent: float
    answered: bool


class Outage:
    """Other threads may read its public attributes while `run` fills them."""

    def __init__(self, engine: Engine, user: str) -> None:
        #: The saved threshold applies, so that changing it changes the next outage.
        self.threshold = engine.settings.breaker.failure_threshold
        self.requests: list[OutageRequest] = []
        self.probes: list[OutageProbe] = []
        #: The primary's breaker: (from which second, its state or "stalled").
        self.states: list[tuple[float, str]] = [(0.0, "closed")]
        self.elapsed = 0.0
        self._engine = engine
        self._user = user
        self._dependencies = replace(engine.dependencies, drains={})
        self._sandbox = Sandbox()
        self._began = 0.0

    async def run(self) -> None:
        """Send the same traffic to both sides, for `SECONDS`."""
        clock = self._engine.clock
        protected, unprotected = map(self._snapshot, CHAINS)
        self._began = clock.monotonic()
        async with asyncio.TaskGroup() as tasks:
            for tick in range(SECONDS * REQUESTS_A_SECOND):
                second = tick / REQUESTS_A_SECOND
                await clock.sleep(self._began + second - clock.monotonic())
                self.elapsed = second
                self._sandbox.set_fault("primary", fault_at(second))
                tasks.create_task(self._ask(protected, PROTECTED, second))
                tasks.create_task(self._ask(unprotected, UNPROTECTED, second))
        self.elapsed = SECONDS

    def _snapshot(self, chain: str) -> Snapshot:
        settings = settings_of(chain, self.threshold)
        client = ProviderClient(self._engine.client("sandbox").endpoint, self._sandbox)
        states = ModelStates(Breakers(self._engine.clock, self._publish))
        return Snapshot(settings, 0, {"sandbox": client}, states)

    def _publish(self, event: Event) -> None:
        self._engine.events.emit(event)
        second = self._engine.clock.monotonic() - self._began
        if isinstance(event, BreakerChanged) and event.model == PRIMARY:
            stalled = event.state == "open" and event.kind == STALLED
            self.states.append((second, STALLED if stalled else event.state))
        elif isinstance(event, Attempt) and event.scope.purpose == "probe":
            self.probes.append(OutageProbe(second - event.duration, event.kind == "ok"))

    async def _ask(self, snapshot: Snapshot, chain: str, second: float) -> None:
        clock, index = self._engine.clock, len(self.requests)
        request, began = OutageRequest(chain, second, new_id()), clock.monotonic()
        self.requests.append(request)
        scope = Scope(run_id=request.request_id, user=self._user)
        # The other side stands for a program without Atlas, so its failures are not Atlas's.
        publish = self._publish if chain == PROTECTED else lambda event: None
        call = ModelCall(self._dependencies, snapshot, _QUESTION, scope, Caller(), publish)
        try:
            async with asyncio.timeout(GIVE_UP_AFTER):
                reply = await call.run(snapshot.route(chain))
        except TimeoutError:
            request = replace(request, gave_up=True)
        except AtlasError as error:
            request = replace(request, attempts=len(error.attempts))
        else:
            request = replace(request, model=reply.model, attempts=len(reply.attempts))
        self.requests[index] = replace(request, wait=clock.monotonic() - began)
