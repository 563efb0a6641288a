"""What a `ChainCall` is given: whoever makes its requests, and its caller's terms."""

import asyncio
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from atlas_core.errors import ProviderError
from atlas_core.resilience.models import Candidate
from atlas_core.resilience.race import RunningAttempt
from atlas_core.resilience.selection import Obstacle
from atlas_core.resilience.stream import CallerStream

T_co = TypeVar("T_co", covariant=True)
C_contra = TypeVar("C_contra", bound=Candidate, contravariant=True)


class Attempter(Protocol[C_contra, T_co]):
    """Makes the requests of one call: real ones in the engine, modelled ones in the lab."""

    def obstacle(self, model: C_contra, /) -> Obstacle | None:
        """What rules the model out for this call, apart from its breakers."""

    async def attempt(self, model: C_contra, running: RunningAttempt, /) -> T_co:
        """Send one request. Any error but a `ProviderError` ends the call."""

    async def probe(self, model: C_contra, seconds: float, /) -> bool | None:
        """Send a `liveness.Probe`."""

    def amend(self, model: C_contra, error: ProviderError, /) -> bool:
        """Change the request so that this error need not recur, if that can be done."""

    def detach(self, task: asyncio.Task[Any], /) -> None:
        """Keep a task that may outlive the call."""


@dataclass(slots=True)
class CallTerms:
    """What the policy needs to know of a request and its caller. Times are monotonic."""

    began: float
    #: Where a streamed answer goes.
    stream: CallerStream | None = None
    #: Seconds after which the call ends. Missing a shortened deadline counts against no model.
    timeout: float | None = None
    #: Seconds after which the caller has said that it will leave, if it has heard nothing.
    patience: float | None = None
    #: See `latency.workload_of`.
    workload: str = ""
    #: See `HedgingPolicy`. A stream is always predictable.
    repeatable: bool = True
    predictable: bool = False
    #: Estimates, for limits on tokens.
    input_tokens: int = 0
    output_limit: int | None = None

    @property
    def longest_wait(self) -> float | None:
        """The shorter of `timeout` and `patience`; None where the caller has named neither."""
        if self.timeout and self.patience:
            return min(self.timeout, self.patience)
        return self.timeout or self.patience or None
