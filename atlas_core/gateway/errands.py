"""The database work that a request may have to wait for."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from atlas_core.errors import StorageError

T = TypeVar("T")

_PATIENCE_SECONDS = 3.0


class Errands:
    """Threads of their own, so that a database that hangs holds up nothing else on the loop."""

    def __init__(self, name: str) -> None:
        self._threads = ThreadPoolExecutor(4, f"atlas-{name}")

    async def run(self, job: Callable[[], T]) -> T:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return await asyncio.wrap_future(self._threads.submit(job))
        except TimeoutError:
            raise StorageError("The database did not answer in time.") from None

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
