"""Budgets and spend. Operators see everyone's; a user sees only their own."""

from typing import NamedTuple

from atlas_core.access import Role
from atlas_core.budgets import reports, spend, usage
from atlas_core.budgets.caps import WARNING_PERCENT, Cap, holder_of
from atlas_core.budgets.reports import Abandoned, SpendTrend
from atlas_core.budgets.spend import ALL_TIME, Dimension, SpendByCause, SpendPeriod
from atlas_core.budgets.usage import Allowance
from atlas_core.events import Scope
from atlas_core.records.log_filter import LogFilter
from atlas_core.services.base import EngineService, requires
from atlas_core.settings import BudgetSettings


class AllowanceHistory(NamedTuple):
    """How an allowance came to its present use."""

    trend: SpendTrend
    abandoned: Abandoned


class SpendService(EngineService):
    """`sandbox` chooses the sandbox's spend and allowances in place of the real ones."""

    @requires(Role.USER)
    def budgets(self) -> dict[str, BudgetSettings]:
        """The budgets that the viewer may see, by name."""
        viewer = self._viewer()
        return {
            name: budget
            for name, budget in self._engine.settings.budgets.items()
            if viewer.can(Role.OPERATOR)
            or (budget.per == "user" and holder_of(budget, Scope(user=viewer.name)) is not None)
        }

    @requires(Role.USER)
    def allowances(self, name: str, *, sandbox: bool) -> list[Allowance]:
        """A budget's allowances that the viewer may see, the most used first.

        Of a budget per run, only those that are running low or spent.
        """
        budget, db, now = self.budgets().get(name), self._engine.db, self._engine.clock.now()
        if budget is None:
            return []
        if not self._sees_everyone:
            return [usage.allowance(db, Cap(name, budget, self._author), now, sandbox=sandbox)]
        if budget.per != "run":
            return reports.holders(db, name, budget, now, sandbox=sandbox)
        runs = usage.metered(db, name, budget, now, sandbox=sandbox, percent=WARNING_PERCENT)
        return sorted((run for run in runs if run.state != "ok"), key=lambda run: -run.share)

    @requires(Role.USER)
    def history(self, allowance: Allowance, *, sandbox: bool) -> AllowanceHistory:
        """A periodic allowance's use over time. Another holder's needs the operator role."""
        if (allowance.cap.budget.per, allowance.cap.holder) != ("user", self._author):
            self._viewer().require(Role.OPERATOR)
        db = self._engine.db
        trend = reports.trend(db, allowance, sandbox=sandbox)
        return AllowanceHistory(trend, reports.abandoned(db, allowance))

    @requires(Role.USER)
    def remaining(self, agent: str) -> list[Allowance]:
        """The allowances that the viewer's next message to `agent` would draw on.

        A user gets a shared allowance only once it is spent, since that stops them too.
        """
        engine, settings = self._engine, self._engine.settings
        if not settings.budgets:
            return []
        scripted = settings.is_scripted(engine.models_of(settings.agent(agent).chain)[0])
        scope = Scope(user=self._author, agent=agent, traffic="sandbox" if scripted else "live")
        return [
            each
            for each in usage.allowances_of(engine.db, settings.budgets, scope, engine.clock.now())
            if self._sees_everyone or each.cap.budget.per == "user" or each.state == "spent"
        ]

    @requires(Role.USER)
    def sandbox_only(self) -> bool:
        """Whether no real provider is set up, and no program has spent through one of its own."""
        settings = self._engine.settings
        only_scripted = all(map(settings.is_scripted, settings.providers))
        return only_scripted and not spend.overall(self._engine.db, LogFilter()).attempts

    @requires(Role.USER)
    def total(self, period: SpendPeriod, *, sandbox: bool) -> SpendByCause:
        """The period's spend."""
        return spend.overall(self._engine.db, self._filter(period, sandbox))

    @requires(Role.USER)
    def breakdown(
        self, period: SpendPeriod, by: Dimension, *, sandbox: bool
    ) -> dict[str, SpendByCause]:
        """The same spend by user, agent, model or key, the highest first."""
        return spend.by_name(self._engine.db, self._filter(period, sandbox), by)

    @requires(Role.USER)
    def export(self, period: SpendPeriod, by: Dimension, *, sandbox: bool) -> bytes:
        """The breakdown as CSV."""
        return spend.as_csv(self.breakdown(period, by, sandbox=sandbox), period, by)

    @requires(Role.USER)
    def over_time(
        self, period: SpendPeriod, step: int, *, sandbox: bool
    ) -> dict[int, SpendByCause]:
        """The same spend by the start of each `step` of seconds."""
        return spend.over_time(self._engine.db, self._filter(period, sandbox), step)

    @requires(Role.USER)
    def by_month(self, *, sandbox: bool) -> dict[int, SpendByCause]:
        """All spend, by the start of each calendar month that has any, oldest first."""
        return spend.by_month(self._engine.db, self._filter(ALL_TIME, sandbox))

    @requires(Role.USER)
    def caveat(self, period: SpendPeriod) -> str:
        """Why the period's estimated part may be too low; empty if it is complete."""
        return spend.caveat(self._engine.db, period)

    @property
    def _sees_everyone(self) -> bool:
        return self._viewer().can(Role.OPERATOR)

    def _filter(self, period: SpendPeriod, sandbox: bool) -> LogFilter:
        return period.filter(sandbox=sandbox, user=None if self._sees_everyone else self._author)
