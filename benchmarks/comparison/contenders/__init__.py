"""A module for each library, with a `Client` that uses it as its documentation advises."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

#: A model that every library's price list has, so that those that work out costs do.
MODEL = "gpt-4o-mini"
CLAUDE = "claude-haiku-4-5"
KEY = "benchmark-key"
PROMPT = "What is the capital of France?"
ANSWER = "The capital of France is Paris."
WORD = "word"
#: The chunks of a long stream. They differ, as LiteLLM stops a model that repeats itself.
PIECES = tuple(f"{WORD}{number} " for number in range(500))
#: The model calls that a tuned peer allows a run: Atlas's default `max_steps`.
TUNED_STEPS = 20


@dataclass(frozen=True)
class Setup:
    """A primary and a backup, by their base URLs. All else is the library's default."""

    primary: str
    backup: str
    #: Seconds, in place of the default of several minutes.
    timeout: float | None = None
    #: Set the options that do best against a faulty primary.
    tuned: bool = False
    #: For Atlas: spend from a daily budget in dollars.
    budget: bool = False
    #: For Atlas: state the model's prices and window, so that the price list is not needed.
    own_prices: bool = False
    #: For gateways: the providers speak Anthropic's protocol, and the clients OpenAI's.
    translated: bool = False


class Contender:
    async def text(self) -> str:
        raise NotImplementedError

    def stream(self) -> AsyncIterator[str | None]:
        """The answer's pieces. None withdraws those so far."""
        raise NotImplementedError

    async def run_agent(self) -> None:
        """Let an agent with the tool `order_status` work until it ends."""
        raise NotImplementedError

    async def settle(self) -> None:
        """Finish the work that calls have left to the background."""


def order_status(order_id: int) -> str:
    """Look an order up."""
    return f"Order {order_id} is on its way."


TOOL = order_status.__name__
