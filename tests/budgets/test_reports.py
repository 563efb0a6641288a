from decimal import Decimal

import pytest

from atlas_core.budgets import reports, spend
from atlas_core.events import Attempt, Scope
from atlas_core.messages import Usage
from atlas_core.settings import BudgetSettings
from atlas_core.store.log.writer import LogWriter
from tests.support.budgets import clock_at

NOON = round(clock_at("2027-03-10T12:00Z").now())
HOUR = 3600


@pytest.fixture
def log(database):
    writer = LogWriter(database)

    def log(hours_ago, usd, *, model="a/model", kind="ok", **scope):
        attempt = Attempt(
            time=NOON - hours_ago * HOUR,
            scope=Scope(**scope),
            kind=kind,
            model=model,
            duration=1.0,
            usage=Usage(60, 40),
            cost=None if usd is None else Decimal(usd),
        )
        writer(attempt)
        assert writer.flush()

    yield log
    writer.close()


def daily_holders(database, **table):
    budget = BudgetSettings(period="day", **table)
    return reports.holders(database, "cap", budget, NOON, sandbox=False)


def test_what_resilience_and_guards_cost_is_set_apart(database, log):
    log(1, "1", user="ana")
    log(1, "2", user="ana", kind="timeout")
    log(1, "4", user="ana", purpose="output_retry")
    log(1, "8", user="ana", purpose="loop")
    log(1, "16", user="ana", purpose="judge", kind="timeout")
    log(1, "32", user="ana", purpose="summary")
    log(1, "64", user="ana", purpose="hedge")
    log(1, "128", user="ana", kind="superseded")
    log(1, "256", user="ana", purpose="probe", kind="timeout")
    log(1, "512", user="ana", traffic="probe")
    log(1, "1024", user="ana", purpose="resume")
    log(1, None, user="bo")
    ana, bo = spend.by_name(database, spend.ALL_TIME.filter(), "user").values()
    guards = {"Loops": 8, "Judges": 16, "Summaries": 32}
    resilience = {"Retries": 6, "Hedges": 192, "Probes": 768, "Resumes": 1024}
    costs = {cause: part.cost for cause, part in ana.causes.items()}
    assert costs == {"Answers": 1, **guards, **resilience}
    assert (ana.cost, ana.overhead.cost) == (2047, 2046)
    assert (bo.causes["Answers"].unpriced, bo.causes["Answers"].tokens) == (1, 100)


def test_a_budgets_holders_come_nearest_to_the_cap_first(database, log):
    log(1, "1", user="ana", agent="coder")
    log(2, "3")
    log(13, "9", user="ana")
    log(1, "9", user="ana", traffic="sandbox")

    def used(**table):
        return [(each.cap.holder, each.usd) for each in daily_holders(database, usd=5.0, **table)]

    assert used(per="user") == [("", 3), ("ana", 1)]
    assert used(per="user", only=["bo", "ana"]) == [("ana", 1), ("bo", 0)]
    assert used(per="agent") == [("coder", 1)]
    assert used(per="all") == [("", 4)]


@pytest.mark.parametrize(
    ("caps", "hours_left"),
    [
        ({"usd": 6.0}, 2),
        ({"usd": 6.0, "tokens": 250}, 1),
        ({"usd": 100.0}, None),
        ({"usd": 4.0}, None),
    ],
)
def test_running_out_is_projected_from_the_pace_so_far(database, log, caps, hours_left):
    log(4, "1")
    log(2, "3")
    (allowance,) = daily_holders(database, **caps)
    trend = reports.trend(database, allowance, sandbox=False)
    assert [point.usd for point in trend.points] == [0, 0, 1, 1, 4, 4]
    expected = hours_left and pytest.approx(NOON + hours_left * HOUR, abs=1)
    assert trend.runs_out_at(allowance) == expected
