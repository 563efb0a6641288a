"""What a limit's trial is made of."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from atlas_core import Atlas
from tests.support.budgets import daily
from tests.support.provider import ProviderServer, chain_settings

MIB = 2**20


class Refused(Exception):
    """A refusal that came as a response or a tool's result, and not as an error."""


@dataclass(frozen=True)
class Limit:
    name: str
    #: Given an `ExitStack` and a size, it sets the trial up and returns the function that is
    #: timed. That function raises for a refusal, and else says whether the result is right.
    prepare: Callable
    #: Ten times the usual size, where that is below the limit, and the limit itself.
    within: tuple[int, ...]
    past: tuple[int, ...]
    #: Words that a clear refusal has.
    says: str


LIMITS: list[Limit] = []


def limit(name, *within, says, past=None):
    """By default it is also tried just past the last of `within`, and at ten times that."""

    def register(prepare):
        beyond = (within[-1] + 1, within[-1] * 10) if past is None else past
        LIMITS.append(Limit(name, prepare, within, beyond, says))
        return prepare

    return register


def provided(stack, *steps, **tables):
    """A provider, and settings in which it gets one attempt, under a budget."""
    provider = ProviderServer(*steps)
    stack.callback(provider.stop)
    settings = chain_settings(
        provider,
        model={"input_price": 1.0, "output_price": 1.0},
        retry={"max_attempts": 1},
        # The provider shares its process with the clients, so it can be slow to accept.
        timeouts={"connect": 60},
        budgets={"all": daily(usd=1e6)},
        **{"agents": {"helper": {"chain": "default", "instructions": ""}}} | tables,
    )
    return provider, settings


def opened(stack, *steps, **tables):
    provider, settings = provided(stack, *steps, **tables)
    return provider, stack.enter_context(Atlas(settings))


def varied(characters):
    """Text that Atlas does not take for a model that repeats itself."""
    return os.urandom(characters // 2 + 1).hex()[:characters]


def nested(levels):
    return '{"a":' * levels + "1" + "}" * levels


def result_of(run):
    """What the model was told of the run's one tool call."""
    _, step, _ = run.steps
    if step.outcome != "ok" or any(f"[{word}" in step.result for word in ("Only", "Truncated")):
        raise Refused(step.result)
    return step.result
