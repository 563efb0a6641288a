"""The library for async programs. The blocking `Atlas` runs these same methods."""

import mimetypes
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, Unpack, overload

from atlas_core.calls.middleware import Middleware
from atlas_core.calls.prompts import Prompt
from atlas_core.calls.replies import MediaReply, Reply
from atlas_core.common import limits
from atlas_core.engine import Engine
from atlas_core.errors import InvalidRequestError
from atlas_core.events import Listener, Restart, Scope
from atlas_core.library.agents import AgentDefinition, AsyncAgent
from atlas_core.library.options import (
    AgentOptions,
    AudioSource,
    CallOptions,
    TextOptions,
    check_options,
    check_target,
    check_types,
)
from atlas_core.library.providers import AsyncProvider
from atlas_core.library.streams import AsyncTextStream
from atlas_core.library.text import complete_text, stream_text
from atlas_core.library.workers import logged
from atlas_core.messages import (
    EmbeddingRequest,
    ImageRequest,
    MediaRequest,
    SpeechRequest,
    TranscriptionRequest,
)
from atlas_core.settings import Settings

T = TypeVar("T")


class AsyncAtlas:
    """Calls models through chains, with retries, fallback, breakers, budgets and a log.

    It is `Atlas` for async programs. Make one for the life of the process; it serves any number of
    tasks. Leaving `async with` closes it.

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
        self._owns_engine = engine is None

    def __del__(self) -> None:
        if getattr(self, "_owns_engine", False):
            self.engine.close_soon()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Stop running calls, write out the log and release all resources. It is idempotent."""
        await self.engine.aclose()

    @property
    def settings(self) -> Settings:
        """The settings in force now."""
        self.engine.resume()
        return self.engine.settings

    def listen(self, listener: Listener) -> Callable[[], None]:
        """Get every event from now on.

        Args:
            listener: Is called with each event, on the event loop, so it must be quick. What it
                raises is logged, and fails no call.

        Returns:
            A function that removes the listener.
        """
        return self.engine.events.subscribe(listener)

    @overload
    async def text(
        self, target: str, prompt: Prompt, *, output: None = None, **options: Unpack[TextOptions]
    ) -> Reply[str]: ...
    @overload
    async def text(
        self, target: str, prompt: Prompt, *, output: type[T], **options: Unpack[TextOptions]
    ) -> Reply[T]: ...
    @overload
    async def text(
        self, target: str, prompt: Prompt, *, output: object, **options: Unpack[TextOptions]
    ) -> Reply: ...
    async def text(
        self, target: str, prompt: Prompt, *, output: object = None, **options: Unpack[TextOptions]
    ) -> Reply:
        """Ask for one answer, with the target's retries and fallbacks.

        Args:
            target: A chain's name, or "provider/model".
            prompt: A string, or a list of `Message` objects or of dicts in OpenAI's shape.
            output: Any type that Pydantic reads, such as `list[Item]`. `Reply.output` is then of
                that type. An answer that does not fit is asked for again, twice at most.
            user: The user that budgets charge and the log shows.
            timeout: Seconds for this call with all its attempts.
            instructions: A system message to put first.
            images: Images to add to the last message.
            documents: Files, such as PDFs, to add to the last message.
            tools: Functions, registered names or `ToolSpec`s. Calls are returned, not run.
            tool_choice: "auto", "none", "required", or a tool's name.
            parallel_tool_calls: False for at most one tool call in a reply.
            json_format: Asks for the provider's structured output.
            max_output_tokens: The limit on the answer's length.
            temperature: How random the sampling is.
            top_p: The probability mass for nucleus sampling.
            stop: One or more strings at which the answer ends.
            seed: Makes sampling repeatable, where the model can.
            presence_penalty: Discourages tokens that have appeared.
            frequency_penalty: Discourages tokens by how often they have appeared.
            reasoning_effort: Such as "none", "low", "medium" or "high".
            extra_body: Further fields for the provider's request, such as {"top_k": 20}.

        Returns:
            The `Reply`, with the text, the model that answered, its tokens and the cost.

        Raises:
            ProviderError: The model failed or refused; the subclass says how. For a chain of
                several models it is usually `AllModelsFailedError`.
            BudgetExceededError: A budget has no room for the call.
            UnsupportedFeatureError: No model of the target takes this request.
            NotFoundError: There is no such chain, provider or tool.
            StorageError: A budget applies, and the database is unavailable.
            OutputValidationError: No answer fits `output`.
            TypeError: An option is misspelt, or of the wrong type.
        """
        call = complete_text(self.engine, target, prompt, output, options)
        return await logged(self.engine, call)

    @overload
    def stream(
        self,
        target: str,
        prompt: Prompt,
        *,
        restartable: Literal[True],
        output: object = None,
        **options: Unpack[TextOptions],
    ) -> AsyncTextStream[str | Restart]: ...

    @overload
    def stream(
        self, target: str, prompt: Prompt, *, output: object = None, **options: Unpack[TextOptions]
    ) -> AsyncTextStream[str]: ...

    def stream(
        self,
        target: str,
        prompt: Prompt,
        *,
        restartable: bool = False,
        output: object = None,
        **options: Unpack[TextOptions],
    ) -> AsyncTextStream[Any]:
        """Ask for text, and get it in pieces as it is written.

        Use the result with `async with`, and iterate over it. Leaving early closes the connection.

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
        return AsyncTextStream(
            partial(stream_text, self, target, prompt, restartable, output, options)
        )

    async def image(
        self,
        target: str,
        prompt: str,
        *,
        size: str | None = None,
        count: int = 1,
        **options: Unpack[CallOptions],
    ) -> MediaReply:
        """Generate images.

        Args:
            target: A chain's name, or "provider/model".
            prompt: What to draw.
            size: Such as "1024x1024"; by default, the provider's choice.
            count: How many images.
            user: The user that budgets charge and the log shows.
            timeout: Seconds for this call with all its attempts.

        Returns:
            A `MediaReply` with `images`.

        Raises:
            UnsupportedFeatureError: No model of the target generates images.
            AtlasError: The call failed, in one of the ways that `text` lists.
        """
        check_types(prompt=prompt, size=size, count=count)
        return await self._media(target, ImageRequest(prompt, size, count), options)

    async def speech(
        self, target: str, text: str, *, voice: str | None = None, **options: Unpack[CallOptions]
    ) -> MediaReply:
        """Turn text into speech.

        Args:
            target: A chain's name, or "provider/model".
            text: What to say.
            voice: One of the provider's voices; by default, its usual one.
            user: The user that budgets charge and the log shows.
            timeout: Seconds for this call with all its attempts.

        Returns:
            A `MediaReply` with `audio`.

        Raises:
            UnsupportedFeatureError: No model of the target generates speech.
            AtlasError: The call failed, in one of the ways that `text` lists.
        """
        check_types(text=text, voice=voice)
        return await self._media(target, SpeechRequest(text, voice), options)

    async def transcribe(
        self,
        target: str,
        audio: AudioSource,
        *,
        media_type: str | None = None,
        language: str | None = None,
        **options: Unpack[CallOptions],
    ) -> MediaReply:
        """Turn speech into text.

        Args:
            target: A chain's name, or "provider/model".
            audio: Bytes, a path or an open binary file.
            media_type: Such as "audio/mpeg". By default the file's name decides, or else it is WAV.
            language: The spoken language's code, such as "en".
            user: The user that budgets charge and the log shows.
            timeout: Seconds for this call with all its attempts.

        Returns:
            A `MediaReply` with `text`.

        Raises:
            UnsupportedFeatureError: No model of the target transcribes.
            AtlasError: The call failed, in one of the ways that `text` lists.
        """
        check_types(audio=audio, media_type=media_type, language=language)
        name, data = _read_audio(audio)
        media_type = media_type or mimetypes.guess_type(name)[0] or "audio/wav"
        request = TranscriptionRequest(data, media_type, language)
        return await self._media(target, request, options)

    async def embed(
        self,
        target: str,
        texts: str | Sequence[str],
        *,
        dimensions: int | None = None,
        **options: Unpack[CallOptions],
    ) -> MediaReply:
        """Turn texts into vectors. A chain falls back only to the same model at another provider.

        Args:
            target: A chain's name, or "provider/model".
            texts: One string, or a list of strings.
            dimensions: The vectors' length, for a model that can shorten them.
            user: The user that budgets charge and the log shows.
            timeout: Seconds for this call with all its attempts.

        Returns:
            A `MediaReply` with `vectors`, one for each text.

        Raises:
            UnsupportedFeatureError: No model of the target makes embeddings.
            AtlasError: The call failed, in one of the ways that `text` lists.
        """
        check_types(texts=texts, dimensions=dimensions)
        batch = (texts,) if isinstance(texts, str) else tuple(texts)
        if not all(isinstance(text, str) for text in batch):
            raise InvalidRequestError("texts must be a string or a list of strings.", code="texts")
        return await self._media(target, EmbeddingRequest(batch, dimensions), options)

    @overload
    def agent(
        self, name: str, *, output: None = None, **options: Unpack[AgentOptions]
    ) -> AsyncAgent: ...
    @overload
    def agent(
        self, name: str, *, output: type[T], **options: Unpack[AgentOptions]
    ) -> AsyncAgent[T]: ...
    @overload
    def agent(
        self, name: str, *, output: object, **options: Unpack[AgentOptions]
    ) -> AsyncAgent: ...
    def agent(
        self, name: str, *, output: object = None, **options: Unpack[AgentOptions]
    ) -> AsyncAgent:
        """An agent: the one of this name in the settings, or one that is defined here.

        The arguments override the settings, and are not saved. Chains and budgets follow the
        settings either way.

        Args:
            name: Its name in the log, in budgets, and under `[agents]` if it is saved.
            instructions: The system prompt.
            chain: A chain's name, or "provider/model".
            tools: The functions and registered names that it may call.
            output: Any type that Pydantic reads. `Run.output` is then of that type.
            **options: The other options of `run`, as its defaults, and the settings `allow`,
                `max_steps`, `max_tool_calls`, `max_repeats`, `output_retries` and `judge`.

        Returns:
            The agent, with `run` and `stream`.

        Raises:
            AgentNotFoundError: Only a name is given, and the settings have no such agent.
            ChainNotFoundError: There is no such chain.
            InvalidRequestError: A setting is not valid.
            TypeError: An option is misspelt, or of the wrong type.
        """
        return AsyncAgent(AgentDefinition(self, name, output, options))

    def provider(self, name: str) -> AsyncProvider:
        """A provider from the settings, to list its models or voices.

        Args:
            name: Its name under `[providers]`.

        Returns:
            The provider.

        Raises:
            ProviderNotFoundError: The settings have no such provider.
        """
        self.engine.resume()
        self.engine.client(name)
        return AsyncProvider(self, name)

    async def _media(self, target: str, request: MediaRequest, options: CallOptions) -> MediaReply:
        check_target(target)
        check_options(options, CallOptions.__optional_keys__)
        scope = Scope(user=options.get("user"))
        call = self.engine.media(target, request, scope, timeout=options.get("timeout"))
        return await logged(self.engine, call)


def _read_audio(audio: AudioSource) -> tuple[str, bytes]:
    """Its name, if it has one, and its bytes."""
    if isinstance(audio, bytes | bytearray):
        return "", bytes(audio)
    if not isinstance(audio, str | Path):
        return str(getattr(audio, "name", "")), audio.read(limits.ATTACHMENT_BYTES + 1)
    try:
        with Path(audio).open("rb") as file:
            return _read_audio(file)
    except OSError as error:
        raise InvalidRequestError(f"Cannot read {audio}: {error.strerror}.") from None
