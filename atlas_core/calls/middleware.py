"""Hooks around an agent's run, a model call, a single attempt and a tool call."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeVar, get_args

from atlas_core.events import Scope
from atlas_core.messages import MediaRequest, Message, Request, ToolCall

Hook = Literal["run", "call", "attempt", "tool"]
Step = TypeVar("Step")
Next = Callable[[Step], Awaitable[Any]]


@dataclass(frozen=True, slots=True)
class RunStep:
    """What `Middleware.run` gets."""

    scope: Scope
    messages: tuple[Message, ...]


@dataclass(frozen=True, slots=True)
class CallStep:
    """What `Middleware.call` gets."""

    scope: Scope
    #: A chain's name or "provider/model".
    target: str
    request: Request | MediaRequest


@dataclass(frozen=True, slots=True)
class AttemptStep:
    """What `Middleware.attempt` gets."""

    scope: Scope
    model: str
    request: Request | MediaRequest


@dataclass(frozen=True, slots=True)
class ToolStep:
    """What `Middleware.tool` gets."""

    scope: Scope
    call: ToolCall


class Middleware:
    """Your own code around runs, calls, attempts and tools. Override the hooks that you need.

    A hook may pass on a changed step (`dataclasses.replace`), change the result, or raise. The
    first middleware in the list is the outermost.
    """

    async def run(self, step: RunStep, call_next: Next[RunStep]) -> Any:
        """Wraps an agent's whole run.

        Args:
            step: The run's `scope` and `messages`.
            call_next: Await it with a step to continue. It raises what the wrapped work raises.

        Returns:
            The `Run`.
        """
        return await call_next(step)

    async def call(self, step: CallStep, call_next: Next[CallStep]) -> Any:
        """Wraps one call, with all its retries and fallbacks.

        Args:
            step: The call's `scope`, `target` and `request`.
            call_next: Await it with a step to continue. It raises what the wrapped work raises.

        Returns:
            The `Reply` or `MediaReply`.
        """
        return await call_next(step)

    async def attempt(self, step: AttemptStep, call_next: Next[AttemptStep]) -> Any:
        """Wraps one request to one model.

        Args:
            step: The attempt's `scope`, `model` and `request`.
            call_next: Await it with a step to continue. It raises what the wrapped work raises.

        Returns:
            The `Completion` or `Media`.
        """
        return await call_next(step)

    async def tool(self, step: ToolStep, call_next: Next[ToolStep]) -> Any:
        """Wraps one tool call that is valid and approved.

        Args:
            step: The run's `scope`, and the `call`.
            call_next: Await it with a step to continue. It raises what the wrapped work raises.

        Returns:
            The tool's result.
        """
        return await call_next(step)


class SwitchedMiddleware(Middleware):
    """One of Atlas's own that is usually off, and then costs a call nothing."""

    def is_on(self) -> bool:
        raise NotImplementedError


class MiddlewareStack:
    """An engine's middleware, sorted by hook so that a hook nobody overrides costs nothing."""

    def __init__(self, middleware: Iterable[Middleware] = ()) -> None:
        #: Innermost first.
        self._layers: dict[str, list[Middleware]] = {hook: [] for hook in get_args(Hook)}
        for layer in reversed(list(middleware)):
            self.add_outermost(layer)

    def add_outermost(self, layer: Middleware) -> None:
        """Put `layer` around all the others."""
        for hook, layers in self._layers.items():
            if getattr(type(layer), hook) is not getattr(Middleware, hook):
                layers.append(layer)

    def has(self, hook: Hook) -> bool:
        """Whether anything would wrap this hook."""
        return any(map(_is_on, self._layers[hook]))

    def wrap(self, hook: Hook, handler: Next[Step]) -> Next[Step]:
        for layer in filter(_is_on, self._layers[hook]):
            handler = partial(_through, getattr(layer, hook), handler)
        return handler


def _is_on(layer: Middleware) -> bool:
    return not isinstance(layer, SwitchedMiddleware) or layer.is_on()


def _through(layer: Callable[..., Awaitable[Any]], inner: Next[Step], step: Step) -> Awaitable[Any]:
    return layer(step, inner)
