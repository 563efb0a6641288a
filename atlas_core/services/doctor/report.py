"""What the doctor will try, and what it found."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from atlas_core.budgets.caps import to_nanos
from atlas_core.budgets.wording import dollars

#: A "warning" is a weakness of the model. "failed" is a request that was not answered.
Outcome = Literal["ok", "warning", "failed", "skipped"]


@dataclass(frozen=True, slots=True)
class ModelPlan:
    """The checks of one "provider/model"."""

    model: str
    #: Their names, in order. Empty for a model of images or speech, which is too costly to try.
    checks: tuple[str, ...]
    requests: int
    #: USD if every answer ran to its output limit; None where the model has no price.
    most_cost: Decimal | None


@dataclass(frozen=True, slots=True)
class Plan:
    """All that one run of the doctor sends."""

    models: tuple[ModelPlan, ...]

    @property
    def most_cost(self) -> Decimal:
        """USD at most, for the models that have a price."""
        return sum((each.most_cost or Decimal(0) for each in self.models), Decimal(0))

    @property
    def unpriced(self) -> list[str]:
        """The models whose cost is unknown."""
        return [each.model for each in self.models if each.most_cost is None]

    @property
    def summary(self) -> str:
        """The number of requests and their cost, as a sentence or two."""
        requests, count = sum(each.requests for each in self.models), len(self.models)
        sends = f"{requests} small request{'s' * (requests != 1)}"
        sends += f" to {count} model{'s' * (count != 1)}"
        unpriced = ", ".join(self.unpriced)
        if len(self.unpriced) == count:
            return f"It sends {sends}. The cost is unknown, since no price is set for {unpriced}."
        cost = f"at most {in_dollars(self.most_cost)}" if self.most_cost else "nothing"
        if unpriced:
            return f"It sends {sends}. That costs {cost}, apart from {unpriced} (no price is set)."
        return f"It sends {sends}, and costs {cost}."


@dataclass(frozen=True, slots=True)
class CheckResult:
    """How one check went. Its texts may quote a provider."""

    check: str
    outcome: Outcome
    detail: str = ""
    #: What to change.
    advice: str = ""


@dataclass(frozen=True, slots=True)
class ModelReport:
    """All findings about one "provider/model"."""

    model: str
    findings: tuple[CheckResult, ...]
    #: What to change in the settings, whatever the checks found.
    notes: tuple[str, ...]
    #: USD that the checks cost; None where the model has no price.
    cost: Decimal | None

    @property
    def failed(self) -> bool:
        """Whether a check failed."""
        return any(finding.outcome == "failed" for finding in self.findings)

    @property
    def advice(self) -> list[str]:
        """Everything to change, each said once."""
        from_checks = (finding.advice for finding in self.findings if finding.advice)
        return list(dict.fromkeys((*from_checks, *self.notes)))


def in_dollars(usd: Decimal) -> str:
    """With enough digits that a small cost never reads as nothing."""
    return dollars(to_nanos(usd))
