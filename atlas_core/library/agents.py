"""Agents in code: the saved settings of that name, if any, overruled by what the program gives."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Unpack, overload

from pydantic import ValidationError

from atlas_core.agents.output import OutputCheck
from atlas_core.agents.records import Run
from atlas_core.calls.prompts import Prompt, to_messages
from atlas_core.calls.validation import check_request
from atlas_core.common import limits
from atlas_core.common.generics import Output
from atlas_core.errors import InvalidRequestError
from atlas_core.events import Listener, Scope
from atlas_core.library.options import AgentOptions, RunOptions, check_options
from atlas_core.library.streams import AsyncRunStream
from atlas_core.library.workers import logged
from atlas_core.messages import Request, ToolSpec
from atlas_core.settings import AgentSettings

if TYPE_CHECKING:
    from atlas_core.library.asynchronous import AsyncAtlas

T = TypeVar("T")

_SETTINGS = frozenset(AgentSettings.model_fields) - {"tools", "output"}


class AgentDefinition:
    """What a program has said of an agent. Each run reads the settings anew."""

    def __init__(
        self, atlas: "AsyncAtlas", name: str, output: object, options: AgentOptions
    ) -> None:
        """Raises what `Atlas.agent` lists."""
        given: object = name
        if not (isinstance(given, str) and 0 < len(given) <= limits.NAME_CHARACTERS):
            raise TypeError(
                f"An agent's name is a string of 1 to {limits.NAME_CHARACTERS} characters."
            )
        self.name = name
        self._atlas = atlas
        self._options = _given(options, AgentOptions.__optional_keys__, output)
        self._own = _as_settings(self._options)
        settings = atlas.settings
        if not self._options:
            settings.agent(name)
        elif "chain" in self._options:
            atlas.engine.models_of(self._own.chain)

    async def run(
        self, prompt: Prompt, output: object, options: RunOptions, put: Listener | None = None
    ) -> Run:
        """`Agent.run` or, with `put` to get the events, `Agent.stream`."""
        given = _given(options, RunOptions.__optional_keys__, output)
        engine = self._atlas.engine
        engine.check_open()
        every = self._options | given
        messages = to_messages(prompt, every.get("images", ()), every.get("documents", ()))
        config = self._settings(given)
        request = Request(messages, extra_body=config.extra_body)
        check_request(request, Scope(user=every.get("user")))
        run = engine.runner.run(
            self.name,
            messages,
            config=config,
            user=every.get("user"),
            conversation=every.get("conversation"),
            tools=[*self._options.get("tools", ()), *given.get("tools", ())],
            output=every.get("output"),
            approve=every.get("approve"),
            deps=every.get("deps"),
            on_event=put,
            stream=put is not None,
        )
        return await logged(engine, run)

    def _settings(self, given: Mapping[str, Any]) -> AgentSettings:
        settings = self._atlas.settings
        is_saved = self.name in settings.all_agents or not self._options
        config = (settings.agent(self.name) if is_saved else AgentSettings()).overruled_by(
            self._own
        )
        changes: dict[str, Any] = {"tools": []} if "tools" in self._options else {}
        if more := given.get("instructions"):
            changes["instructions"] = "\n\n".join(filter(None, (config.instructions, more)))
        rest = {name: value for name, value in given.items() if name != "instructions"}
        return config.overruled_by(_as_settings(rest)).model_copy(update=changes)


def _given(options: Mapping[str, Any], known: frozenset[str], output: object) -> dict[str, Any]:
    """The options that are set, checked, and with the answer's form as an `OutputCheck`."""
    check_options(options, known)
    given = {name: value for name, value in options.items() if value is not None}
    if "tools" in given:
        given["tools"] = list(given["tools"])
        if any(isinstance(item, ToolSpec) for item in given["tools"]):
            raise TypeError(
                "An agent runs its tools, so it takes functions and names, no ToolSpec."
            )
    if json_format := given.pop("json_format", None):
        if output is not None:
            raise TypeError("Give either output or json_format.")
        given["output"] = OutputCheck.of_format(json_format)
    elif output is not None:
        given["output"] = OutputCheck.of(output)
    return given


def _as_settings(given: Mapping[str, Any]) -> AgentSettings:
    values = {name: value for name, value in given.items() if name in _SETTINGS}
    for name in values.keys() & {"stop", "allow"}:
        values[name] = [values[name]] if isinstance(values[name], str) else list(values[name])
    extra_body = values.pop("extra_body", None)
    try:
        settings = AgentSettings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))
        raise InvalidRequestError(f"{name}: {first['msg']}.", code=name) from None
    # It may hold null, which saved settings cannot. `check_request` looks at it.
    return settings.model_copy(update={"extra_body": extra_body}) if extra_body else settings


class AsyncAgent(Generic[Output]):
    """Instructions, a chain and tools. Get one from `agent`."""

    def __init__(self, definition: AgentDefinition) -> None:
        self.name = definition.name
        self._definition = definition

    @overload
    async def run(
        self, prompt: Prompt, *, output: None = None, **options: Unpack[RunOptions]
    ) -> Run[Output]: ...
    @overload
    async def run(
        self, prompt: Prompt, *, output: type[T], **options: Unpack[RunOptions]
    ) -> Run[T]: ...
    @overload
    async def run(
        self, prompt: Prompt, *, output: object, **options: Unpack[RunOptions]
    ) -> Run: ...
    async def run(
        self, prompt: Prompt, *, output: object = None, **options: Unpack[RunOptions]
    ) -> Run:
        """Answer a prompt, running tool calls until an answer passes the checks.

        Args:
            prompt: A string, or a list of `Message` objects or of dicts in OpenAI's shape.
            output: Any type that Pydantic reads. `Run.output` is then of that type.
            user: The user that budgets charge and the log shows. It owns the conversation.
            conversation: Any id of up to 256 characters. The run continues that conversation,
                and is saved in it.
            instructions: Added after the agent's own instructions.
            tools: Functions or registered names, in addition to the agent's own tools.
            approve: A function, blocking or async, that gets each call that needs approval and
                returns True to allow it. Without one, such calls are denied.
            deps: Anything that tools need. They get it as `ToolContext.deps`.
            chain: A chain's name or "provider/model", in place of the agent's own.
            timeout: Seconds for the whole run, with its tools.
            **options: The other options of `Atlas.text`, which override the agent's. A
                `tool_choice` that forces a call holds for the first model call only.

        Returns:
            The `Run`, with the answer, the steps and the cost.

        Raises:
            LoopDetectedError: The model kept repeating its tool calls after a warning.
            MaxStepsExceededError: The run reached `max_steps` or `max_tool_calls`.
            OutputValidationError: No answer passed the output check or the judge.
            ConversationBusyError: Another run held the conversation until the deadline.
            ToolNotFoundError: A tool's name is not registered.
            AtlasError: A model call failed, in one of the ways that `Atlas.text` lists. Every error
                carries the `steps` that were done.
            TypeError: An option is misspelt, or of the wrong type.
        """
        return await self._definition.run(prompt, output, options)

    @overload
    def stream(
        self, prompt: Prompt, *, output: None = None, **options: Unpack[RunOptions]
    ) -> AsyncRunStream[Output]: ...
    @overload
    def stream(
        self, prompt: Prompt, *, output: type[T], **options: Unpack[RunOptions]
    ) -> AsyncRunStream[T]: ...
    @overload
    def stream(
        self, prompt: Prompt, *, output: object, **options: Unpack[RunOptions]
    ) -> AsyncRunStream: ...
    def stream(
        self, prompt: Prompt, *, output: object = None, **options: Unpack[RunOptions]
    ) -> AsyncRunStream:
        """Run the agent, and get its events as they happen.

        Args:
            prompt: As for `run`.
            output: As for `run`.
            **options: Those of `run`.

        Returns:
            A stream of events. `TextDelta` is a piece of text, and `Restart` withdraws the text of
            the current model call. Once the stream has ended, its `run` is the `Run`.

        Raises:
            AtlasError: While you iterate, in the ways that `run` lists.
        """
        return AsyncRunStream(partial(self._definition.run, prompt, output, options))
