"""The library for ordinary programs: `AsyncAtlas` on a background event loop."""

import atexit
import threading
from collections.abc import Callable, Coroutine, Iterable
from functools import partial, wraps
from typing import Any, Concatenate, Generic, Literal, ParamSpec, Self, TypeVar, Unpack, overload

from atlas_core.agents.records import Run
from atlas_core.calls.middleware import Middleware
from atlas_core.calls.prompts import Prompt
from atlas_core.calls.replies import Reply
from atlas_core.common import forks
from atlas_core.common.generics import Output
from atlas_core.common.periodic import weakly
from atlas_core.engine import Engine
from atlas_core.errors import AtlasError
from atlas_core.events import Listener, Restart
from atlas_core.library.agents import AgentDefinition, AsyncAgent
from atlas_core.library.asynchronous import AsyncAtlas
from atlas_core.library.options import AgentOptions, RunOptions, TextOptions
from atlas_core.library.portal import Job, Portal, cancel_other_tasks
from atlas_core.library.providers import AsyncProvider
from atlas_core.library.streams import RunStream, TextStream
from atlas_core.library.text import stream_text
from atlas_core.providers.listing import ModelInfo, Voice
from atlas_core.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(
    method: Callable[Concatenate[AsyncAtlas, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Atlas", P], T]:
    @wraps(method)
    def wait(self: "Atlas", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._submit(method(self._async, *args, **kwargs)).result()

    return wait


class Atlas:
    """Calls models through chains, with retries, fallback, breakers, budgets and a log.

    Make one for the life of the process; it serves any number of threads. Leaving `with`, or the
    program's exit, closes it. Async programs use `AsyncAtlas`.

    Args:
        settings: Settings to use instead of those saved in the dashboard. The log, the spend and
            the circuit breakers still use the database.
        tools: Functions to register, so that agents and calls can refer to them by name.
        middleware: Hooks around runs, calls, attempts and tools. The first is the outermost.
        listeners: Functions that get every event.
        engine: An existing engine. The other arguments are then ignored.

    Raises:
        StorageError: The database cannot be opened, or the secret key does not match it.
        SettingsError: The saved settings are not valid.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        tools: Iterable[Callable[..., Any]] = (),
        middleware: Iterable[Middleware] = (),
        listeners: Iterable[Listener] = (),
        engine: Engine | None = None,
    ) -> None:
        self.engine = engine or Engine(
            settings, tools=tools, middleware=middleware, listeners=listeners
        )
        self._async = AsyncAtlas(engine=self.engine)
        self._portal = Portal()
        self._closing = threading.Lock()
        forks.in_child(self, lambda atlas: setattr(atlas, "_closing", threading.Lock()))
        self._at_exit = weakly(self.close)
        atexit.register(self._at_exit)

    def __del__(self) -> None:
        # Garbage collection may run in any thread, the loop's own too.
        if hasattr(self, "_at_exit") and self.engine.is_open:
            threading.Thread(target=self.close, name="atlas-closing").start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop running calls, write out the log and release all resources. It is idempotent."""
        with self._closing:
            if self.engine.is_open:
                self._portal.call(self._disconnect())
                self.engine.close()
                self._portal.close()
                atexit.unregister(self._at_exit)

    @property
    def settings(self) -> Settings:
        """The settings in force now."""
        return self._async.settings

    def listen(self, listener: Listener) -> Callable[[], None]:
        """Get every event from now on.

        Args:
            listener: Is called with each event, on Atlas's own thread, so it must be quick. What it
                raises is logged, and fails no call.

        Returns:
            A function that removes the listener.
        """
        return self._async.listen(listener)

    @overload
    def text(
        self, target: str, prompt: Prompt, *, output: None = None, **options: Unpack[TextOptions]
    ) -> Reply[str]: ...
    @overload
    def text(
        self, target: str, prompt: Prompt, *, output: type[T], **options: Unpack[TextOptions]
    ) -> Reply[T]: ...
    @overload
    def text(
        self, target: str, prompt: Prompt, *, output: object, **options: Unpack[TextOptions]
    ) -> Reply: ...
    def text(
        self, target: str, prompt: Prompt, *, output: object = None, **options: Unpack[TextOptions]
    ) -> Reply:
        return self._submit(self._async.text(target, prompt, output=output, **options)).result()

    text.__doc__ = AsyncAtlas.text.__doc__
    image = _blocking(AsyncAtlas.image)
    speech = _blocking(AsyncAtlas.speech)
    transcribe = _blocking(AsyncAtlas.transcribe)
    embed = _blocking(AsyncAtlas.embed)

    @overload
    def stream(
        self,
        target: str,
        prompt: Prompt,
        *,
        restartable: Literal[True],
        output: object = None,
        **options: Unpack[TextOptions],
    ) -> TextStream[str | Restart]: ...

    @overload
    def stream(
        self, target: str, prompt: Prompt, *, output: object = None, **options: Unpack[TextOptions]
    ) -> TextStream[str]: ...

    def stream(
        self,
        target: str,
        prompt: Prompt,
        *,
        restartable: bool = False,
        output: object = None,
        **options: Unpack[TextOptions],
    ) -> TextStream[Any]:
        """Ask for text, and get it in pieces as it is written.

        Use the result with `with`, and iterate over it. Leaving early closes the connection.

        Args:
            target: A chain's name, or "provider/model".
            prompt: As for `text`.
            restartable: Pass True if you can discard text. If a model fails part-way, the stream
                then yields a `Restart`: drop the text so far, as a whole answer follows.
            output: As for `text`, but an answer that does not fit is not asked for again.
            **options: Those of `text`.

        Returns:
            A stream of strings. Once it has ended, its `reply` is the whole `Reply`.

        Raises:
            AtlasError: While you iterate, in the ways that `text` lists. Text that came before the
                error is not a whole answer.
        """
        producer = partial(stream_text, self._async, target, prompt, restartable, output, options)
        return TextStream(producer, self._submit)

    @overload
    def agent(
        self, name: str, *, output: None = None, **options: Unpack[AgentOptions]
    ) -> "Agent": ...
    @overload
    def agent(
        self, name: str, *, output: type[T], **options: Unpack[AgentOptions]
    ) -> "Agent[T]": ...
    @overload
    def agent(self, name: str, *, output: object, **options: Unpack[AgentOptions]) -> "Agent": ...
    def agent(
        self, name: str, *, output: object = None, **options: Unpack[AgentOptions]
    ) -> "Agent":
        return Agent(self, AgentDefinition(self._async, name, output, options))

    agent.__doc__ = AsyncAtlas.agent.__doc__

    def provider(self, name: str) -> "Provider":
        """A provider from the settings, to list its models or voices.

        Args:
            name: Its name under `[providers]`.

        Returns:
            The provider.

        Raises:
            ProviderNotFoundError: The settings have no such provider.
        """
        return Provider(self, self._async.provider(name))

    def _submit(self, work: Coroutine[Any, Any, T]) -> Job[T]:
        try:
            self.engine.check_open()
        except AtlasError:
            work.close()
            raise
        return self._portal.submit(work)

    async def _disconnect(self) -> None:
        try:
            await self.engine.disconnect()
        finally:
            await cancel_other_tasks()


class Agent(Generic[Output]):
    """Instructions, a chain and tools. Get one from `agent`."""

    def __init__(self, atlas: Atlas, definition: AgentDefinition) -> None:
        self.name = definition.name
        self._atlas = atlas
        self._definition = definition

    @overload
    def run(
        self, prompt: Prompt, *, output: None = None, **options: Unpack[RunOptions]
    ) -> Run[Output]: ...
    @overload
    def run(self, prompt: Prompt, *, output: type[T], **options: Unpack[RunOptions]) -> Run[T]: ...
    @overload
    def run(self, prompt: Prompt, *, output: object, **options: Unpack[RunOptions]) -> Run: ...
    def run(self, prompt: Prompt, *, output: object = None, **options: Unpack[RunOptions]) -> Run:
        return self._atlas._submit(self._definition.run(prompt, output, options)).result()

    @overload
    def stream(
        self, prompt: Prompt, *, output: None = None, **options: Unpack[RunOptions]
    ) -> RunStream[Output]: ...
    @overload
    def stream(
        self, prompt: Prompt, *, output: type[T], **options: Unpack[RunOptions]
    ) -> RunStream[T]: ...
    @overload
    def stream(
        self, prompt: Prompt, *, output: object, **options: Unpack[RunOptions]
    ) -> RunStream: ...
    def stream(
        self, prompt: Prompt, *, output: object = None, **options: Unpack[RunOptions]
    ) -> RunStream:
        producer = partial(self._definition.run, prompt, output, options)
        return RunStream(producer, self._atlas._submit)

    run.__doc__ = AsyncAgent.run.__doc__
    stream.__doc__ = AsyncAgent.stream.__doc__


class Provider:
    """One configured provider. Get it from `provider`."""

    def __init__(self, atlas: Atlas, provider: AsyncProvider) -> None:
        self.name = provider.name
        self._atlas = atlas
        self._async = provider

    def models(self) -> list[ModelInfo]:
        """Ask the provider for its models.

        Returns:
            One entry for each.

        Raises:
            ProviderError: The request failed.
        """
        return self._atlas._submit(self._async.models()).result()

    def voices(self) -> list[Voice]:
        """Ask the provider for its voices.

        Returns:
            One entry for each.

        Raises:
            ProviderError: The request failed.
            UnsupportedFeatureError: The provider has no list of voices.
        """
        return self._atlas._submit(self._async.voices()).result()
