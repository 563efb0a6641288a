"""Markdown tables, and the goals that head them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median

#: The peers' modules in `contenders`, by name.
PEERS = {"LiteLLM": "litellm", "pydantic-ai": "pydantic_ai", "LangChain": "langchain"}


@dataclass(frozen=True)
class Goal:
    measure: str
    #: What `ratios` compare Atlas with.
    against: str
    #: One for each round.
    ratios: Sequence[float]
    limit: float

    def row(self) -> list[str]:
        figure = median(self.ratios)
        return [
            self.measure,
            f"at most {self.limit:.2g} × {self.against}",
            f"{figure:.2f} ×",
            f"{min(self.ratios):.2f}–{max(self.ratios):.2f}",
            "met" if figure <= self.limit else "**missed**",
        ]


@dataclass(frozen=True)
class Section:
    title: str
    table: str
    goals: Sequence[Goal] = field(default=())


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([f"| {' | '.join(head)} |", "|---" * len(head) + "|", *lines])


def paired(figures: Sequence[float], baseline: Sequence[float]) -> list[float]:
    """Each round's figure as a multiple of the baseline's in the same round."""
    return [figure / base for figure, base in zip(figures, baseline, strict=True)]


def in_turn(names: Iterable[str], round_: int) -> list[str]:
    """Another one goes first in each round."""
    order = list(names)
    first = round_ % len(order)
    return order[first:] + order[:first]
