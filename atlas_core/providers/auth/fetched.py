"""Credentials that a cloud's own library fetches, and that expire."""

import asyncio
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import ClassVar, Generic, TypeVar

from atlas_core.providers.auth.base import AuthScheme
from atlas_core.providers.faults.fault import Fault

T = TypeVar("T")

#: This long before they expire, new credentials are fetched while calls go on with the old ones.
_RENEW_AHEAD = 240.0
#: Credentials must still be valid when the request arrives.
_MARGIN = 10.0
#: Between renewals that no call is waiting for, and between renewals after a refusal.
_PAUSE = 10.0
_REMEMBERED_SECRETS = 8


@dataclass(frozen=True, slots=True)
class Fetched(Generic[T]):
    """Credentials, and until when they can be used."""

    value: T = field(repr=False)
    #: In seconds since the epoch.
    expires: float
    secrets: tuple[str, ...] = field(repr=False)


class FetchedAuth(AuthScheme, ABC, Generic[T]):
    """Fetches in a thread, once for all the calls that wait, on whichever event loop they run."""

    #: For messages: who issues the credentials, and what to install for it.
    issuer: ClassVar[str]
    library: ClassVar[str]

    def __init__(self) -> None:
        self._current: Fetched[T] | None = None
        self._fetching: Future[Fetched[T] | Fault] | None = None
        self._began = self._rejected_at = 0.0
        self._afresh = True
        self._secrets: deque[str] = deque(maxlen=_REMEMBERED_SECRETS)
        self._lock = threading.Lock()

    @abstractmethod
    def fetch(self, *, afresh: bool) -> Fetched[T]:
        """May block. With `afresh`, it looks for the credentials' source again."""

    def is_temporary(self, error: Exception) -> bool:
        """Whether `fetch` failed on the way to the issuer, so that it may work the next time."""
        return False

    async def credentials(self) -> T:
        """Raises `Fault` as `authorize` does."""
        current, now = self._current, time.time()
        if current and now < current.expires - _MARGIN:
            if now > max(current.expires - _RENEW_AHEAD, self._began + _PAUSE):
                self._start_fetching()
            return current.value
        outcome = await asyncio.wrap_future(self._start_fetching())
        if isinstance(outcome, Fault):
            raise Fault(outcome.kind, outcome.message)
        return outcome.value

    def rejected(self) -> None:
        if (now := time.time()) > self._rejected_at + _PAUSE:
            self._current, self._afresh, self._rejected_at = None, True, now

    def secrets(self) -> Collection[str]:
        with self._lock:
            return tuple(self._secrets)

    def _start_fetching(self) -> Future[Fetched[T] | Fault]:
        with self._lock:
            if self._fetching is None or self._fetching.done():
                self._fetching, self._began = Future(), time.time()
                # A running future cannot be cancelled by one of the calls that wait for it.
                self._fetching.set_running_or_notify_cancel()
                # A daemon, so that an issuer which hangs does not keep the program from ending.
                threading.Thread(
                    target=self._run, args=(self._fetching,), name="atlas-credentials", daemon=True
                ).start()
            return self._fetching

    def _run(self, future: Future[Fetched[T] | Fault]) -> None:
        afresh, self._afresh = self._afresh, False
        try:
            fetched = self.fetch(afresh=afresh)
        except Exception as error:  # Each library raises many kinds, not all of them its own.
            self._afresh = True
            future.set_result(self._fault(error))
            return
        with self._lock:
            self._secrets.extend([each for each in fetched.secrets if each not in self._secrets])
        self._current = fetched
        future.set_result(fetched)

    def _fault(self, error: Exception) -> Fault:
        if isinstance(error, Fault):
            return error
        if isinstance(error, ImportError):
            advice = f"Install it with: pip install '{self.library}'"
            return Fault("auth", f"The library that signs in to {self.issuer} is missing. {advice}")
        kind = "connection" if self.is_temporary(error) else "auth"
        return Fault(kind, f"No credentials from {self.issuer}: {' '.join(str(error).split())}")
