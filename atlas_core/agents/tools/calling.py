"""Calls users' functions, blocking or async, so that none can harm the event loop."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any


async def call(function: Callable[[], Any]) -> Any:
    """The result of `function`, awaited if need be."""
    try:
        result = function() if inspect.iscoroutinefunction(function) else await _in_thread(function)
        return await result if inspect.isawaitable(result) else result
    except SystemExit as error:
        # It would stop the event loop, and every other run with it.
        raise RuntimeError(f"The tool tried to exit with status {error.code}.") from error
    except asyncio.CancelledError as error:
        task = asyncio.current_task()
        if task and task.cancelling():
            raise
        raise RuntimeError("Something that the tool waited for was cancelled.") from error


async def _in_thread(function: Callable[[], Any]) -> Any:
    """Run in a daemon thread of its own.

    A thread cannot be stopped. In a pool, a stuck one would keep its place from the database's
    work and hold up the process's exit.
    """
    # The error travels as a value, since asyncio's futures refuse or replace some exceptions.
    outcome: Future[tuple[Any, BaseException | None]] = Future()

    def work() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result((function(), None))
            except BaseException as error:
                outcome.set_result((None, error))

    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=(work,), name="atlas-tool", daemon=True).start()
    result, error = await asyncio.wrap_future(outcome)
    if error is not None:
        raise error
    return result
