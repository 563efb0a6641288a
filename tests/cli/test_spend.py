import csv
import io
from contextlib import closing
from datetime import datetime
from decimal import Decimal

import pytest

from atlas_core import errors
from atlas_core.budgets import spend
from atlas_core.events import Attempt, Scope
from atlas_core.messages import Usage
from atlas_core.settings import RetentionSettings
from atlas_core.store.counters import set_counter
from atlas_core.store.log.retention import Pruner
from atlas_core.store.log.rows import newest
from atlas_core.store.log.writer import LogWriter
from tests.support.app import run_atlas


def at(text):
    return datetime.fromisoformat(text).timestamp()


def attempt(when, usd, *, estimated=False, **scope):
    usage, cost = Usage(60, 40, estimated=estimated), usd and Decimal(usd)
    return Attempt(
        time=at(when), scope=Scope(**scope), model="a/m", duration=1, usage=usage, cost=cost
    )


def test_a_month_is_whole_after_its_rows_and_counts_are_pruned(database):
    with closing(LogWriter(database)) as writer:
        for event in (
            attempt("2024-01-31T23:59:59.999Z", "100", key="shop"),
            attempt("2024-02-01T00:00Z", "3", key="shop"),
            attempt("2024-02-29T23:59:59.999Z", "1", key="shop", estimated=True),
            attempt("2024-03-01T00:00Z", "200", key="shop"),
            attempt("2024-02-10T00:00Z", "0.000000001", key='=HYPERLINK("x"),\nZoë'),
            attempt("2024-02-10T00:00Z", None),
            attempt("2024-02-10T00:00Z", "400", key="shop", traffic="sandbox"),
        ):
            writer(event)
    pruner = Pruner(database)
    while pruner.run(RetentionSettings(), now=at("2026-01-01T00:00Z")):
        pass
    assert not newest(database, spend.ALL_TIME.filter())

    done = run_atlas("spend", "--month", "2024-02", "--by", "key")
    assert (done.returncode, done.stderr) == (0, "")
    assert list(csv.reader(io.StringIO(done.stdout))) == [
        [
            *("period", "key", "cost_usd", "estimated_usd", "estimated_share"),
            *("input_tokens", "output_tokens", "attempts", "unpriced_attempts"),
        ],
        ["2024-02", "shop", "4", "1", "0.25", "120", "80", "2", "0"],
        ["2024-02", '\'=HYPERLINK("x"),\nZoë', "0.000000001", "0", "0", "60", "40", "1", "0"],
        ["2024-02", "", "", "0", "0", "60", "40", "1", "1"],
    ]
    months = spend.by_month(database, spend.ALL_TIME.filter())
    assert {
        spend.SpendPeriod.month_at(start).name: round(m.cost) for start, m in months.items()
    } == {
        "2024-01": 100,
        "2024-02": 4,
        "2024-03": 200,
    }


def test_a_month_whose_estimates_were_not_kept_apart_says_so(database):
    with database.write() as connection:
        set_counter(connection, "spend_estimates_since", int(at("2024-02-10T00:00Z")))
    assert "before 2024-02-10" in spend.caveat(database, spend.SpendPeriod.parse_month("2024-2"))
    assert not spend.caveat(database, spend.SpendPeriod.parse_month("2024-03"))


@pytest.mark.parametrize("text", ["2024-13", "2024", "February", "2024-02-01", "0000-01", ""])
def test_what_is_no_month_is_refused(text):
    with pytest.raises(errors.InvalidRequestError, match="such as 2027-03"):
        spend.SpendPeriod.parse_month(text)


def test_the_command_names_a_wrong_month(home):
    done = run_atlas("spend", "--month", "12/2026")
    assert done.returncode and not done.stdout
    assert "is not a month" in done.stderr and "Traceback" not in done.stderr
