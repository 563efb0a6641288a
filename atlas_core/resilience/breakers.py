"""All breakers of a process, and how their states reach other processes."""

import threading
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from functools import partial, reduce
from typing import Protocol
from weakref import WeakValueDictionary

from atlas_core.errors import StorageError
from atlas_core.events import Event
from atlas_core.resilience import state as transitions
from atlas_core.resilience.breaker import Breaker
from atlas_core.resilience.clock import Clock
from atlas_core.resilience.state import PERMIT_SECONDS, BreakerKey, BreakerState, Transition
from atlas_core.settings import BreakerSettings

#: Callers may name any model, so the shared states have a bound.
MOST_STATES = 512

_CLOSED = BreakerState()
# A prober waits this long for the database's answer, then goes by its own process's state.
_CLAIM_SECONDS = 1.0


class SharedStates(Protocol):
    """The states that all processes share. Each method may raise `StorageError`."""

    def load(self) -> dict[BreakerKey, BreakerState]: ...

    def update(self, key: BreakerKey, transition: Transition) -> BreakerState: ...

    def remove(self, keys: Collection[BreakerKey]) -> None: ...

    def run(self, job: Callable[[], None], *, timeout: float) -> Awaitable[None]:
        """Run `job`, which uses the blocking methods above, away from the event loop."""


class Breakers:
    """Holds a breaker only while a model in use refers to it.

    With `shared`, someone must call `sync` about twice a second.
    """

    def __init__(
        self, clock: Clock, emit: Callable[[Event], None], shared: SharedStates | None = None
    ) -> None:
        self.clock = clock
        self.emit = emit
        #: The calls of `confirm` that are waiting for the database.
        self.confirming: set[object] = set()
        self._shared = shared
        self._breakers: WeakValueDictionary[BreakerKey, Breaker] = WeakValueDictionary()
        self._loaded: dict[BreakerKey, BreakerState] = {}
        self._unshared: dict[BreakerKey, list[Transition]] = {}
        self._memory = threading.Lock()
        self._syncing = threading.Lock()

    def __len__(self) -> int:
        return len(self._breakers)

    def get(self, key: BreakerKey, settings: BreakerSettings) -> Breaker:
        with self._memory:
            breaker = self._breakers.get(key)
            if breaker is None:
                breaker = self._breakers[key] = Breaker(self, key, settings)
                breaker.adopt(self._state_of(key))
        breaker.settings = settings
        return breaker

    def apply(self, breaker: Breaker, transition: Transition) -> None:
        with self._memory:
            breaker.adopt(transition(breaker.state))
            if self._shared:
                self._unshared.setdefault(breaker.key, []).append(transition)
                if len(self._unshared) > MOST_STATES:
                    self._drop_one_unshared()

    def _drop_one_unshared(self) -> None:
        """Drop one unused breaker's pending transitions, an unknown model's first."""
        unused = [key for key in self._unshared if key not in self._breakers]
        unknown = (key for key in unused if self._state_of(key).kind == "model_not_found")
        if unused:
            del self._unshared[next(unknown, unused[0])]

    async def confirm(self) -> None:
        """Learn what the database makes of this process's transitions, if it answers soon."""
        if self._shared:
            self.confirming.add(token := object())
            try:
                with suppress(StorageError):
                    await self._shared.run(self.sync, timeout=_CLAIM_SECONDS)
            finally:
                self.confirming.discard(token)

    def sync(self) -> None:
        """Replay this process's transitions on the shared states, then take those over."""
        if self._shared is None:
            return
        with self._syncing:
            until = self.clock.now() + PERMIT_SECONDS
            with self._memory:
                probing = [breaker for breaker in self._breakers.values() if breaker.probing]
            for breaker in probing:
                if prober := breaker.probing:
                    self.apply(breaker, partial(transitions.renewed, prober=prober, until=until))
            for key in list(self._unshared):
                self._share(self._shared, key)
            loaded = self._shared.load()
            if len(loaded) > MOST_STATES:
                self._shared.remove(_least_needed(loaded))
                loaded = self._shared.load()
            with self._memory:
                self._loaded = loaded
                for key, breaker in self._breakers.items():
                    breaker.adopt(self._state_of(key))

    def _state_of(self, key: BreakerKey) -> BreakerState:
        state = self._loaded.get(key, _CLOSED)
        return _replay(self._unshared[key], state) if key in self._unshared else state

    def _share(self, shared: SharedStates, key: BreakerKey) -> None:
        with self._memory:
            pending = self._unshared.pop(key, [])
        try:
            shared.update(key, partial(_replay, pending))
        except StorageError:
            # However long the database is away, one transition a breaker waits: its latest state.
            with self._memory:
                waiting = [self._breakers.get(each) for each in (key, *self._unshared)]
                self._unshared = {
                    breaker.key: [partial(_overwrite, breaker.state)]
                    for breaker in waiting
                    if breaker
                }
            raise


def _least_needed(states: dict[BreakerKey, BreakerState]) -> list[BreakerKey]:
    """Those past the bound: models that their provider does not know, then the oldest."""

    def need(key: BreakerKey) -> tuple[bool, float]:
        state = states[key]
        return state.kind != "model_not_found", max(state.opened_at or 0.0, state.rest_until)

    return sorted(states, key=need)[: len(states) - MOST_STATES]


def _replay(pending: list[Transition], state: BreakerState) -> BreakerState:
    return reduce(lambda so_far, transition: transition(so_far), pending, state)


def _overwrite(ours: BreakerState, _: BreakerState) -> BreakerState:
    return ours
