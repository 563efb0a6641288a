import csv
import time
from contextlib import closing
from datetime import datetime
from urllib.parse import parse_qs, urlencode, urlsplit
from zoneinfo import ZoneInfo

import httpx
from playwright.sync_api import expect

from atlas_core.events import Attempt, Scope
from atlas_core.records.log_links import format_time
from atlas_core.store.database import Database
from atlas_core.store.log.writer import LogWriter
from tests.support.browser import new_page, settle

ZONE = "Asia/Kolkata"


def drag(page, start, end):
    """Across these shares of the first chart's width."""
    settle(page)
    chart = page.locator(".nsewdrag").first
    chart.hover()
    plot = chart.bounding_box()
    middle = plot["y"] + plot["height"] / 2
    page.mouse.move(plot["x"] + plot["width"] * start, middle)
    page.mouse.down()
    page.mouse.move(plot["x"] + plot["width"] * end, middle, steps=8)
    page.mouse.up()


def test_a_drag_only_narrows_and_each_change_is_one_step_back(sqlite_location, serve_atlas, page):
    with closing(Database(sqlite_location)) as db, closing(LogWriter(db)) as writer:
        noon = time.time() // 86400 * 86400 - 12 * 3600
        for minutes in (-570, 10, 40):
            writer(Attempt(time=noon + 60 * minutes, model="a/m", kind="server", duration=1))
    until = format_time(noon + 20 * 60)
    span = {"since": [format_time(noon - 10 * 3600)], "until": [until]}
    page.goto(f"{serve_atlas().url}/log?{urlencode(span, doseq=True)}")
    both, one = (page.get_by_text(f"{n}", exact=True) for n in ("2 attempts", "1 attempt"))
    expect(both).to_be_visible()

    drag(page, 0.8, 0.995)
    expect(one).to_be_visible()
    narrowed = {"since": [format_time(noon)], "until": [until]}
    assert parse_qs(urlsplit(page.url).query) == narrowed
    page.get_by_role("button", name="Clear filters").click()
    page.wait_for_url("**/log")
    for query, shown in ((narrowed, one), (span, both)):
        settle(page)
        page.go_back()
        expect(shown).to_be_visible()
        assert parse_qs(urlsplit(page.url).query) == query


def test_a_span_is_selected_a_request_opened_and_the_rows_exported(
    sqlite_location, serve_atlas, browser
):
    early, late = time.time() - 18 * 3600, time.time() - 6 * 3600
    with closing(Database(sqlite_location)) as db, closing(LogWriter(db)) as writer:
        for when, name in ((early, "early"), (late, "late")):
            failure = {"kind": "server", "message": f"The {name} failure", "duration": 1}
            writer(Attempt(time=when, scope=Scope(name, "=ana"), model="a/m", **failure))
    server = serve_atlas()
    page = new_page(browser, timezone_id=ZONE, viewport={"width": 1366, "height": 1600})
    page.goto(f"{server.url}/log")
    expect(page.get_by_text("2 failed attempts")).to_be_visible()
    settle(page)
    local = datetime.fromtimestamp(late, ZoneInfo(ZONE))
    events = page.get_by_role("table", name="Requests")
    expect(events).to_contain_text(f"{local:%b %H:%M:%S}")

    drag(page, 0.1, 0.5)
    expect(page.get_by_text("1 failed attempt", exact=True)).to_be_visible()
    assert parse_qs(urlsplit(page.url).query).keys() == {"since", "until"}

    # The address alone brings the selection back.
    page.reload()
    expect(events).to_contain_text("The early failure")
    expect(events).not_to_contain_text("The late failure")
    settle(page)
    replay = page.get_by_role("link", name="Replay this span in the lab").get_attribute("href")
    assert parse_qs(urlsplit(replay).query) == parse_qs(urlsplit(page.url).query)
    with page.expect_download() as started:
        page.get_by_role("link", name="Export CSV").click()
    with started.value.path().open(newline="") as file:
        assert [(row["run_id"], row["user"]) for row in csv.DictReader(file)] == [
            ("early", "'=ana")
        ]
    assert httpx.get(f"{server.url}/exports/unknown").status_code == 404

    page.bring_to_front()
    events.get_by_text("The early failure").dblclick(delay=100)
    drawer = page.get_by_role("dialog")
    expect(drawer).to_contain_text("Attempt 1 on a/m")
    expect(drawer).to_contain_text("The early failure")
    expect(drawer).to_contain_text(
        f"{datetime.fromtimestamp(early - 1, ZoneInfo(ZONE)):%H:%M:%S} IST"
    )
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "open=" not in url)


def test_groups_and_requests_are_opened_by_keyboard_alone(sqlite_location, serve_atlas, page):
    with closing(Database(sqlite_location)) as db, closing(LogWriter(db)) as writer:
        for age, message in enumerate(["Overloaded"] * 3 + ["<b>Disk</b> full"] * 2):
            failure = {"kind": "server", "message": message, "duration": 1}
            writer(Attempt(time=time.time() - age, scope=Scope(f"r{age}"), model="a/m", **failure))
    page.goto(f"{serve_atlas().url}/log")
    requests = page.get_by_role("table", name="Requests").get_by_role("link")
    expect(requests).to_have_count(5)

    def press(*keys, after):
        settle(page)
        page.get_by_role("link", name=after).focus()
        for key in keys:
            page.keyboard.press(key)

    press("Tab", "ArrowDown", "Enter", after="Replay this span")
    expect(requests).to_have_count(2)
    press("Tab", "ArrowDown", "Enter", after="Export JSON Lines")
    expect(page.get_by_role("dialog")).to_contain_text("<b>Disk</b> full")
    expect(page.get_by_role("dialog").locator(".atlas-facts")).to_contain_text("r4")
    page.keyboard.press("Escape")
    expect(requests.last).to_be_focused()
