"""The fake, and its assertions."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from atlas_core.calls.middleware import Middleware
from atlas_core.common.model_name import is_model_name
from atlas_core.engine import Engine
from atlas_core.events import Event, Listener, Wait
from atlas_core.library.asynchronous import AsyncAtlas
from atlas_core.library.blocking import Atlas
from atlas_core.providers.presets import PRESETS
from atlas_core.providers.scripted import Received, Step
from atlas_core.settings import Settings
from atlas_core.store.location import Location
from atlas_core.testing.clock import SkippingClock
from atlas_core.testing.provider import SkippingProvider

_PRICED = {"models": {"model": {"input_price": 1.0, "output_price": 2.0}}}
_SETTINGS = {
    "providers": {
        "primary": {"base_url": "http://primary.invalid/v1", **_PRICED},
        "backup": {"base_url": "http://backup.invalid/v1", **_PRICED},
    },
    "chains": {"default": {"models": ["primary/model", "backup/model"]}},
}
_SHOWN_REQUESTS = 20
_SHOWN_CHARACTERS = 120


class Fake:
    """Replaces every provider. Atlas's real retries, fallback, breakers and budgets still run.

    Each step answers one request, and the last step repeats. Nothing waits, nothing reaches a
    network, and all state lives in a temporary folder until the `with` block ends.

    Args:
        *steps: The script for every model. With none, each request is answered "Hello.".
    """

    def __init__(self, *steps: Step) -> None:
        #: Every event of every Atlas that this fake has made.
        self.events: list[Event] = []
        self._clock = SkippingClock()
        self._provider = SkippingProvider(self._clock, *steps)
        self._cleanup = ExitStack()
        self.home = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="atlas-")))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes what the fake has made, and removes its folder."""
        self._cleanup.close()

    def atlas(
        self,
        settings: Settings | None = None,
        *,
        tools: Iterable[Callable[..., Any]] = (),
        middleware: Iterable[Middleware] = (),
        listeners: Iterable[Listener] = (),
    ) -> Atlas:
        """Make an `Atlas` whose providers are this fake. It is closed with the fake.

        Args:
            settings: With none, chain "default" is "primary/model", then "backup/model".
            tools: As for `Atlas`.
            middleware: As for `Atlas`.
            listeners: As for `Atlas`.

        Returns:
            The `Atlas`.
        """
        atlas = Atlas(engine=self._engine(settings, tools, middleware, listeners))
        return self._cleanup.enter_context(atlas)

    def async_atlas(
        self,
        settings: Settings | None = None,
        *,
        tools: Iterable[Callable[..., Any]] = (),
        middleware: Iterable[Middleware] = (),
        listeners: Iterable[Listener] = (),
    ) -> AsyncAtlas:
        """Make an `AsyncAtlas` whose providers are this fake. It is closed with the fake.

        Args:
            settings: As for `atlas`.
            tools: As for `Atlas`.
            middleware: As for `Atlas`.
            listeners: As for `Atlas`.

        Returns:
            The `AsyncAtlas`.
        """
        engine = self._engine(settings, tools, middleware, listeners)
        self._cleanup.callback(engine.close)
        return AsyncAtlas(engine=engine)

    def script(self, step: Step, /, *steps: Step, model: str | None = None) -> None:
        """Replace a script.

        Args:
            step: Answers the next request.
            *steps: Answer those after it. The last step repeats.
            model: The "provider/model" whose own script it is; None for all that have none.

        Raises:
            ValueError: `model` is not of that form.
        """
        if model is not None and not is_model_name(model):
            raise ValueError(f'{model!r} is not of the form "provider/model".')
        self._provider.script(step, *steps, model=model)

    def advance(self, seconds: float) -> None:
        """Let time pass, as for a breaker's `reset_timeout` or a budget's period.

        Args:
            seconds: How much.
        """
        self._clock.advance(seconds)

    @property
    def requests(self) -> list[Received]:
        """Every request so far, in order, without Atlas's own probes of silent models."""
        return list(self._provider.requests)

    @property
    def waits(self) -> list[float]:
        """The seconds of each wait between attempts, all of which were skipped."""
        return [event.duration for event in self.events if isinstance(event, Wait)]

    def assert_requests(self, count: int, *, model: str | None = None) -> None:
        """Assert that exactly this many requests were made.

        Args:
            count: How many.
            model: Count only those to this "provider/model".

        Raises:
            AssertionError: The assertion failed. The message lists the requests.
        """
        __tracebackhide__ = True
        found = sum(model in (None, request.model) for request in self.requests)
        if found != count:
            whose = f" to {model}" if model else ""
            raise self._failure(f"Expected {count} request(s){whose}, but there were {found}.")

    def assert_models(self, *models: str) -> None:
        """Assert that the requests went to exactly these models, in this order.

        Args:
            *models: Each a "provider/model".

        Raises:
            AssertionError: The assertion failed. The message lists the requests.
        """
        __tracebackhide__ = True
        if [request.model for request in self.requests] != list(models):
            raise self._failure(f"Expected requests to {', '.join(models) or 'no model'}.")

    def assert_sent(self, text: str) -> None:
        """Assert that some request holds a text.

        Args:
            text: Looked for in instructions, messages, tool results and inputs.

        Raises:
            AssertionError: The assertion failed. The message lists the requests.
        """
        __tracebackhide__ = True
        if not any(text in request.text for request in self.requests):
            raise self._failure(f"No request holds {text!r}.")

    def assert_not_sent(self, text: str) -> None:
        """Assert that no request holds a text.

        Args:
            text: Looked for everywhere, in tools' descriptions and arguments too.

        Raises:
            AssertionError: The assertion failed. The message lists the requests.
        """
        __tracebackhide__ = True
        for number, request in enumerate(self.requests, 1):
            if any(text in string for string in _strings(request.json)) or text in request.text:
                raise self._failure(f"Request {number} holds {text!r}.")

    def assert_tool_result(self, text: str) -> None:
        """Assert that a tool's result went back to a model.

        Args:
            text: A part of that result.

        Raises:
            AssertionError: The assertion failed. The message lists the requests.
        """
        __tracebackhide__ = True
        if not any(text in result for request in self.requests for result in request.tool_results):
            raise self._failure(f"No tool's result holds {text!r}.")

    def _failure(self, message: str) -> AssertionError:
        return AssertionError(f"{message}\n{_describe(self.requests)}")

    def _engine(
        self,
        settings: Settings | None,
        tools: Iterable[Callable[..., Any]],
        middleware: Iterable[Middleware],
        listeners: Iterable[Listener],
    ) -> Engine:
        settings = settings or Settings.from_dict(_SETTINGS)
        variables = [name for preset in PRESETS.values() for name in preset.key_variables]
        variables += [own.api_key_env for own in settings.providers.values() if own.api_key_env]
        engine = Engine(
            settings,
            tools=tools,
            middleware=middleware,
            listeners=(self.events.append, *listeners),
            location=Location(self.home),
            transport_for=self._provider.transport_for,
            clock=self._clock,
            environ=dict.fromkeys(variables, "fake-provider-key"),
        )
        # The clock must not jump while a call waits for a thread: for its budget, for a
        # breaker's permit, or for prices.
        self._clock.busy.append(lambda: engine.dependencies.ledger.is_busy)
        self._clock.busy.append(lambda: bool(engine.breakers.confirming))
        for model in settings.listed_models():
            engine.facts(model)
        return engine


def _strings(value: object) -> Iterable[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)


def _describe(requests: Sequence[Received]) -> str:
    if not requests:
        return "The fake received no request."
    lines = ["The fake received:"]
    for number, request in enumerate(requests[:_SHOWN_REQUESTS], 1):
        last = request.messages[-1] if request.messages else None
        role, text = (last.role, last.text) if last else (request.operation, request.prompt)
        lines.append(f"  {number}. {request.model}, {role}: {text[:_SHOWN_CHARACTERS]!r}")
    if len(requests) > _SHOWN_REQUESTS:
        lines.append(f"  and {len(requests) - _SHOWN_REQUESTS} more")
    return "\n".join(lines)
