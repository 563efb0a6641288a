"""What a library call does differently in a forked worker process."""

from collections.abc import Awaitable
from typing import TypeVar

from atlas_core.common import forks
from atlas_core.engine import Engine

T = TypeVar("T")


async def logged(engine: Engine, call: Awaitable[T]) -> T:
    """Await `call`. A worker process may be ended right after it, so there the log is written."""
    try:
        return await call
    finally:
        if forks.is_worker():
            await engine.write_pending()
