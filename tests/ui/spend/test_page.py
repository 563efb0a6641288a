import csv
import time
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal

from playwright.sync_api import expect

from atlas_core.access import Role, Viewer
from atlas_core.events import Attempt, Scope
from atlas_core.messages import Usage
from atlas_core.store.database import Database
from atlas_core.store.log.writer import LogWriter
from atlas_core.ui import session
from tests.support.browser import settle

LONG_AGO = datetime(2024, 2, 10, tzinfo=UTC).timestamp()


def spent(user, usd, *, when=None, estimated=False, kind="ok"):
    return Attempt(
        time=when or time.time(),
        scope=Scope(user=user),
        kind=kind,
        model="a/m",
        duration=1,
        usage=Usage(60, 40, estimated=estimated),
        cost=usd and Decimal(usd),
    )


def write(location, *events):
    with closing(Database(location)) as db, closing(LogWriter(db)) as writer:
        for event in events:
            writer(event)


def tiles(app):
    assert not app.exception and not app.error
    return {metric.label: metric.value.replace("\\", "") for metric in app.metric}


def test_with_nothing_yet_the_page_says_so(open_page):
    assert open_page("spend").subheader[0].value.startswith("No spend")


def test_an_operator_sees_everyone_and_a_user_only_their_own(
    sqlite_location, open_page, monkeypatch
):
    failed = spent("bo", "1", estimated=True, kind="timeout")
    write(sqlite_location, spent("ana", "3"), failed, spent("bo", "50", when=LONG_AGO))
    app = open_page("spend", by="By user")
    expected = {"Total": "$4.00", "Tokens": "200", "Estimated": "$1.00", "Overhead": "$1.00"}
    assert tiles(app) == expected
    table = app.dataframe[0].value
    assert table[["User", "Total", "Estimated"]].values.tolist() == [["ana", 3, 0], ["bo", 1, 1]]
    assert tiles(app.selectbox[0].select("February 2024").run())["Total"] == "$50.00"
    app.session_state["budgets.traffic"] = "Sandbox"
    assert app.run().subheader[0].value == "No spend: February 2024"

    monkeypatch.setattr(session, "_identify", lambda: lambda: Viewer("ana", Role.USER))
    app = open_page("spend", by="By user", period="February 2024")
    assert tiles(app)["Total"] == "$3.00"
    assert "February 2024" not in app.selectbox[0].options
    assert list(app.dataframe[0].value["Model"]) == ["a/m"]


def test_the_table_rounds_half_a_cent_as_the_total_does(sqlite_location, open_page):
    write(sqlite_location, spent("ana", "42.995"))
    app = open_page("spend")
    assert (tiles(app)["Total"], list(app.dataframe[0].value["Total"])) == ("$43.00", [43.0])


def test_unpriced_use_never_reads_as_zero(sqlite_location, open_page):
    write(sqlite_location, spent("ana", None))
    app = open_page("spend", unit="Dollars")
    assert tiles(app)["Total"] == "unpriced"
    assert app.dataframe[0].value["Total"].isna().all()


def test_a_month_is_chosen_linked_and_exported(sqlite_location, serve_atlas, page):
    name = "=1+1 <img src=x> $a$"
    write(sqlite_location, spent("ana", "3"), spent(name, "50", when=LONG_AGO))
    page.goto(f"{serve_atlas().url}/spend")
    page.get_by_role("combobox", name="Period").click()
    page.get_by_role("option", name="February 2024").click()
    page.get_by_text("By user").click()
    by_user = page.get_by_role("list", name="Dollars spent by user")
    expect(by_user).to_have_text(f"{name} $50.00")
    page.reload()
    expect(by_user).to_have_text(f"{name} $50.00")
    settle(page)
    unescaped = page.get_by_test_id("stDataFrame").locator('button[aria-label^="Download as CSV"]')
    page.get_by_test_id("stDataFrame").hover()
    expect(unescaped).to_be_attached()
    expect(unescaped).to_be_hidden()
    with page.expect_download() as started:
        page.get_by_role("button", name="Export CSV").click()
    assert started.value.suggested_filename == "atlas-spend-2024-02-by-user.csv"
    with started.value.path().open(newline="") as file:
        assert [(r["user"], r["cost_usd"]) for r in csv.DictReader(file)] == [(f"'{name}", "50")]
