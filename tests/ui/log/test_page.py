import html
import re
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from atlas_core.events import (
    Attempt,
    BudgetEvent,
    CallFinished,
    Compacted,
    InvalidToolCall,
    LoopDetected,
    OutputRejected,
    Scope,
)
from atlas_core.messages import Usage
from atlas_core.monitoring import log_overview
from atlas_core.records.log_filter import LogFilter
from atlas_core.store.log.rows import request_rows
from atlas_core.testing import Fake, Hang, Say
from atlas_core.ui import theme
from atlas_core.ui.log import figures, timeline


@pytest.fixture
def log(open_page):
    def log(*events):
        for event in events:
            open_page.engine.log(event)
        assert open_page.engine.log.flush()

    return log


def attempt(age=1, model="a/m", **fields):
    return Attempt(time=time.time() - age, model=model, duration=0.5, **fields)


def table(app, title="Requests"):
    """Each row's cells, as their text and their second line."""
    assert not app.exception and not app.error
    body = "".join(e.proto.body for e in app.get("html") if f'label="{title}"' in e.proto.body)
    return [
        [
            tuple(html.unescape(re.sub("<[^>]+>", "", part)).strip() for part in parts[::2])
            for parts in (cell.partition("<small>") for cell in row.split("</td>")[:-1])
        ]
        for row in body.partition("<tbody>")[2].split("</tr>")[:-1]
    ]


def listed(app, field):
    cell, line = {"Request id": (0, 1), "Model": (2, 0), "Message": (2, 1), "Names": (3, 1)}[field]
    return [row[cell][line] for row in table(app)]


def button(app, label):
    return next(button for button in app.button if button.label == label)


def html_text(app):
    return " ".join(re.sub("<[^>]+>", " ", " ".join(e.proto.body for e in app.get("html"))).split())


def captions(app):
    return " ".join(caption.value for caption in app.caption)


def test_an_empty_log_says_what_to_do(open_page):
    assert "Send a message in the chat" in captions(open_page("log"))


def test_charts_hold_the_counts_of_the_rows(open_page, log):
    now = time.time()
    log(
        *(attempt(age * 4000, kind="server") for age in range(9)),
        *(attempt(60, "b/m", kind="timeout") for _ in range(2)),
        attempt(),
        attempt(kind="cancelled"),
        attempt(kind="server", scope=Scope(traffic="drill")),
        CallFinished(time=now, duration=1, kind="server"),
        LoopDetected(time=now, kind="stopped", tool="t"),
        BudgetEvent(time=now, kind="spent", budget="daily"),
        InvalidToolCall(time=now, kind="unknown_tool", tool="t"),
        OutputRejected(time=now, kind="json"),
        Compacted(time=now, kind="near_window"),
    )
    wanted = LogFilter(since=now - 86400, traffic=())
    view = log_overview.load(open_page.engine.db, wanted, now=now, rows_since=0)

    charts = {chart.title: figures.figure(chart, view, UTC) for chart in figures.over_time(view)}
    others = ["Loop stopped", "Budget spent", "Invalid tool call", "Rejected output", "Compaction"]
    assert {title: {bar.name: sum(bar.y) for bar in c.data} for title, c in charts.items()} == {
        "Errors by kind": {"Server error": 9, "Timeout": 2},
        "Errors by model": {"a/m": 9, "b/m": 2},
        "Calls": {"Server error": 1},
        "Attempts": {"Failed": 11, "OK": 1, "Cancelled": 1},
        "Other events": dict.fromkeys(others, 1),
    }
    assert charts["Errors by kind"].data[0].marker.color == theme.kind("server").color


def test_a_request_is_one_row_and_problems_come_first(open_page, log):
    def call(name, age, *failures, kind="ok"):
        scope, answered = Scope(name), kind == "ok"
        yield from (attempt(age + 1, scope=scope, kind=each) for each in failures)
        if answered:
            yield attempt(age, "b/m", scope=scope, usage=Usage(9, 3), cost=Decimal("0.25"))
        yield CallFinished(time=time.time() - age, scope=scope, kind=kind, duration=1)

    log(
        *call("failed", 30, "server", "server", kind="all_models_failed"),
        *call("rescued", 20, "timeout"),
        *call("good", 10),
        attempt(scope=Scope("going", agent="coder")),
    )
    app = open_page("log")
    assert listed(app, "Request id") == ["failed", "rescued", "going", "good"]
    outcomes = ["All models failed Server error", "OK Timeout", "Not finished", "OK"]
    assert [row[1][0] for row in table(app)] == outcomes
    assert table(app)[1][2:] == [("b/m", ""), ("", ""), ("1 s", "2 attempts"), ("$0.25", "")]
    by_time = listed(open_page("log", order="newest"), "Request id")
    assert by_time == ["going", "good", "rescued", "failed"]


def test_loops_and_budget_events_are_broken_down_with_their_kinds_apart(open_page, log):
    now, loop = time.time(), {"tool": "<b>search", "pattern": "repeat"}
    log(
        *(
            LoopDetected(time=now, scope=Scope(run, agent="coder"), kind=kind, **loop)
            for run in "abc"
            for kind in ("warned", "stopped")
        ),
        LoopDetected(time=now, scope=Scope("d"), kind="stopped", tool=""),
        *(BudgetEvent(time=now, kind="spent", budget="daily", holder=h) for h in "aabcdefg"),
        BudgetEvent(time=now, kind="warning", budget="daily", holder="a"),
    )
    shown = html_text(open_page("log"))
    assert "coder · &lt;b&gt;search · the same call 3 warned, 3 stopped" in shown
    assert "(no agent) · repeated text 1 stopped" in shown
    assert "Loop warned 3 Loop stopped 4" in shown
    assert "daily · a 1 warned, 2 refused daily · b 1" in shown and "2 others 2" in shown


def test_a_call_that_a_budget_refused_is_charted_grouped_and_listed(open_page, log):
    refused = CallFinished(time=time.time(), duration=0, kind="budget", message="It is spent")
    log(attempt(kind="server"), refused)
    app = open_page("log", kind="budget")
    assert "Refused by a budget 1" in html_text(app)
    assert [row[2][0] for row in table(app, "Groups of errors")] == ["It is spent"]
    assert listed(app, "Message") == ["It is spent"]


def test_pages_and_an_open_request_keep_the_rows_in_place_until_a_refresh(open_page, log):
    log(*(attempt(10 + number, message=str(number)) for number in range(101)))
    app = open_page("log")
    log(attempt(message="new"))
    button(app, "Next").click().run()
    assert listed(button(app, "Previous").click().run(), "Message")[0] == "0"
    app.query_params["open"] = "1"
    assert listed(app.run(), "Message")[0] == "0"
    del app.query_params["open"]
    assert listed(button(app, "Refresh").click().run(), "Message")[0] == "new"


def test_counts_that_have_outlived_their_events_say_so(open_page, log):
    log(attempt(40 * 86400, kind="server"))
    assert "only their counts are kept" in captions(open_page("log", since="60d"))


def test_each_filter_of_the_address_narrows_the_table(open_page, log):
    log(
        attempt(7200, message="old"),
        attempt(model="b/m", message="b"),
        attempt(kind="server", message="broken"),
        attempt(scope=Scope("r1", "ana", "coder", "cheap"), message="ana's"),
        LoopDetected(time=time.time(), tool="t", message="loop"),
    )
    for query, messages in [
        ({"until": "1h"}, ["old"]),
        ({"type": "loop"}, ["loop"]),
        ({"kind": "server"}, ["broken"]),
        ({"show": "errors"}, ["broken"]),
        ({"q": "BROK"}, ["broken"]),
        ({"provider": "b"}, ["b"]),
        ({"model": "b/m"}, ["b"]),
        ({"chain": "cheap"}, ["ana's"]),
        ({"agent": "coder"}, ["ana's"]),
        ({"user": "ana"}, ["ana's"]),
    ]:
        assert listed(open_page("log", **query), "Message") == messages, query


def test_widgets_write_to_the_address(open_page, log):
    log(attempt(kind="server", message="broken"), attempt(message="fine"))
    app = open_page("log")
    app.multiselect("log.kind").select("server").run()
    assert "kind" in app.query_params
    assert listed(app, "Message") == ["broken"]
    button(app, "Clear filters").click().run()
    assert (dict(app.query_params), app.multiselect("log.kind").value) == ({}, [])


def test_any_span_can_be_entered(open_page, log):
    log(attempt(5 * 86400), attempt(model="b/m"))
    app = open_page("log")
    for field, days in zip(app.datetime_input, (6, 4), strict=True):
        field.set_value(datetime.now(UTC).replace(tzinfo=None) - timedelta(days))
    assert listed(button(app, "Show").click().run(), "Model") == ["a/m"]


def test_a_wrong_address_is_explained(open_page):
    app = open_page("log", since="last tuesday")
    assert "is not a time" in app.error[0].value
    assert not button(app, "Clear filters").click().run().error


def test_the_sandbox_is_shown_labelled_until_there_is_real_traffic(open_page, log):
    log(attempt(model="sandbox/primary", scope=Scope(traffic="sandbox")))
    app = open_page("log")
    assert listed(app, "Names") == ["traffic sandbox"]
    assert "Scripted" in captions(app)
    log(attempt())
    assert listed(app.run(), "Model") == ["a/m"]
    assert listed(open_page("log", traffic="sandbox"), "Model") == ["sandbox/primary"]


def test_next_and_previous_page_through_the_rows(open_page, log):
    log(*(attempt(10 + 2 * number, message=str(number)) for number in range(150)))
    app = open_page("log")
    assert listed(button(app, "Next").click().run(), "Message") == list(map(str, range(100, 150)))
    assert button(app, "Next").disabled
    assert listed(button(app, "Previous").click().run(), "Message") == list(map(str, range(100)))


def test_a_search_says_how_far_it_looked_and_goes_on(open_page, log, monkeypatch):
    monkeypatch.setattr("atlas_core.services.log.SEARCH_SECONDS", 0)
    monkeypatch.setattr("atlas_core.store.log.ranges._RANGE_ROWS", 0)
    log(attempt(7200, message="needle"), attempt(message="hay"))
    app = open_page("log", q="needle")
    assert "Searched back to" in captions(app) and not table(app)
    assert listed(button(app, "Search further back").click().run(), "Message") == ["needle"]


def test_a_request_shows_each_step_with_its_reason_and_cost_as_text(open_page, log):
    scope = Scope("r1", "<b>ana</b>")
    said = {"message": "<img src=x>", "status_code": 429, "provider_request_id": "req_9"}
    log(
        attempt(3 * 86400, scope=scope, kind="quota", **said),
        attempt(2, "b/m", scope=scope, number=2, usage=Usage(9, 3), cost=Decimal("0.25")),
        CallFinished(time=time.time(), scope=scope, model="b/m", duration=1, attempts=2),
    )
    shown = " ".join(element.proto.body for element in open_page("log", request="r1").get("html"))
    for part in (
        *("&lt;img src=x&gt;", "&lt;b&gt;ana", "HTTP 429", "req_9", "$0.25"),
        *("asking it again would not help", "went on to b/m", "answered by b/m after 2 attempts"),
    ):
        assert part in shown


def test_an_unknown_request_is_explained(open_page):
    assert "Check the id" in captions(open_page("log", request="nothing"))


def test_retention_is_edited_with_a_warning(open_page):
    app = open_page("log")
    app.number_input[0].set_value(7).run()
    assert "older than 7 days will be deleted" in app.warning[0].value
    button(app, "Save").click().run()
    assert open_page.engine.settings.retention.detail_days == 7


def timeline_of(open_page, log, fake, request_id):
    """The steps of a request that ran on the fake, as the page words them."""
    log(*(event for event in fake.events if event.type))
    app = open_page("log", request=request_id)
    assert not app.exception
    (steps,) = (each.proto.body for each in app.get("html") if "<ol" in each.proto.body)
    return [" ".join(re.sub("<[^>]+>", " ", step).split()) for step in steps.split("</li>")[:-1]]


def test_a_timeline_shows_overlapping_attempts_and_which_one_won(open_page, log):
    with Fake(Say("Hi", delay=1)) as fake:
        fake.script(Hang(), model="primary/model")
        request_id = fake.atlas().text("default", "Hello", timeout=4).request_id
    first, hedge, *_ = timeline_of(open_page, log, fake, request_id)
    assert "Attempt 1 on primary/model Superseded" in first
    assert "Attempt 2 on backup/model gave output first" in first
    assert "Attempt 2 on backup/model as a hedge Won" in hedge and "won over attempt 1" in hedge

    bars = timeline.figure(request_rows(open_page.engine.db, request_id)).data[0]
    spans = {
        text: (round(base), round(base + length))
        for text, base, length in zip(bars.text, bars.base, bars.x, strict=True)
    }
    assert (spans["Superseded"], spans["Hedge: won"]) == ((0, 3), (2, 3))


def test_a_timeline_shows_the_probe_that_found_a_model_stalled(open_page, log):
    with Fake("Hi") as fake:
        fake.script(Hang(), model="primary/model")
        request_id = fake.atlas().text("default", "Hello").request_id
        fake.advance(100)
    steps = timeline_of(open_page, log, fake, request_id)
    assert "Attempt 1 on primary/model Stalled" in steps[0]
    assert "Liveness probe of primary/model" in steps[1]
    assert "Call answered by backup/model after 2 attempts" in steps[-1]
    chart = timeline.figure(request_rows(open_page.engine.db, request_id))
    assert chart.layout.yaxis.ticktext == (
        "primary/model",
        "Probe of primary/model",
        "backup/model",
    )
    assert 10 < chart.layout.xaxis.range[1] < 20


def test_a_timeline_shows_a_resumed_answer(open_page, log):
    steps = Say("One two", then="cut"), "One two three"
    with Fake(*steps) as fake, fake.atlas().stream("default", "Count") as stream:
        list(stream)
    broken, resumed, _ = timeline_of(open_page, log, fake, stream.reply.request_id)
    assert "asked backup/model to go on from the text already sent" in broken
    assert "Attempt 2 on backup/model to resume the answer OK" in resumed
