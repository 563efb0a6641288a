"""The Log page's counts, groups and requests are compared with plain Python over the events."""

import random
from collections import Counter, defaultdict
from decimal import Decimal

import pytest

from atlas_core.events import (
    Attempt,
    BreakerChanged,
    BudgetEvent,
    CallFinished,
    Compacted,
    LoopDetected,
    RunFinished,
    Scope,
    ToolFinished,
)
from atlas_core.monitoring import log_overview
from atlas_core.records.log_filter import LogFilter
from atlas_core.store.log.requests import RequestList
from atlas_core.ui.log import figures

pytestmark = pytest.mark.slow

DAY = 86400
START = 20_000 * DAY
NOW = START + 5 * DAY


def traffic():
    """Requests that overlap, cross the edges of buckets and share instants."""
    chance = random.Random(1)
    for number in range(300):
        time = START + chance.randrange(30) * 4 * 3600 - 10
        scope = Scope(f"r{number}", chance.choice(["ana", "bo"]), chance.choice([None, "coder"]))

        def next_step(scope=scope):
            nonlocal time
            time += chance.randrange(8)
            return {"time": time, "scope": scope}

        kind = chance.choice(["ok"] * 6 + ["all_models_failed", "budget"])
        if kind == "budget":
            yield BudgetEvent(**next_step(), kind="spent", budget="daily", holder=scope.user)
        for _ in range(0 if kind == "budget" else chance.choice([0, 0, 1, 3])):
            failure = {"kind": "server", "message": f"Node {chance.randrange(3)} is down"}
            yield Attempt(**next_step(), model=chance.choice(["a/m", "b/m"]), duration=1, **failure)
        if kind == "ok":
            yield Attempt(**next_step(), model="b/m", duration=1, cost=Decimal(1))
        yield CallFinished(**next_step(), kind=kind, duration=1)
        if scope.agent:
            yield chance.choice(
                [
                    ToolFinished(**next_step(), tool="t"),
                    ToolFinished(**next_step(), tool="t", kind="tool_error", message="Node 1"),
                    LoopDetected(**next_step(), tool="t", kind="warned", message="Node 1 again"),
                    Compacted(**next_step(), kind="near_window"),
                ]
            )
            yield RunFinished(**next_step(), kind=kind, duration=9)
        if number % 40 == 0:
            yield BreakerChanged(time=time, kind="server", state="open", message=f"lone {number}")


def filters():
    chance = random.Random(2)
    choices = {
        "since": [START + 3.5, START + DAY],
        "until": [START + 4 * DAY + 2, START + DAY + 4 * 3600],
        "types": [("call",), ("attempt", "run"), ("loop", "budget")],
        "kinds": [("budget",), ("ok", "server")],
        "models": [("a/m",)],
        "user": ["ana"],
        "text": ["node 1", "r7"],
        "failed": [True],
    }
    yield LogFilter(since=START - DAY)
    for _ in range(40):
        chosen = {n: chance.choice(choices[n]) for n in chance.sample(sorted(choices), 2)}
        yield LogFilter(**{"since": START - DAY} | chosen)


def matches(event, wanted):
    return (
        wanted.since <= event.time < (wanted.until or NOW)
        and event.type in (wanted.types or [event.type])
        and event.kind in (wanted.kinds or [event.kind])
        and event.model in (wanted.models or [event.model])
        and wanted.user in (None, event.scope.user)
        and (wanted.text in (None, event.scope.run_id) or wanted.text in event.message.lower())
        and not (wanted.failed and event.kind == "ok")
    )


def rank(event):
    if event.kind == "ok" or event.type == "compaction":
        return 2
    return 0 if event.type in ("call", "run") else 1


def every_request(database, view, *, problems_first=True, limit=37, seconds=60):
    listing, start = RequestList(view.wanted, view.events, problems_first), None
    while True:
        page = listing.page(database, start, limit=limit, seconds=seconds)
        yield from page.requests
        if (start := page.next) is None:
            return


@pytest.fixture
def events(write):
    events = list(traffic())
    write(*events)
    return events


def test_charts_groups_and_requests_are_of_the_same_events(database, events):
    for number, wanted in enumerate(filters()):
        found = [event for event in events if matches(event, wanted)]
        view = log_overview.load(database, wanted, now=NOW, rows_since=0)
        charted = Counter(
            {
                chart.title: sum(counts.total() for counts in chart.series.values())
                for chart in figures.over_time(view)
            }
        )
        assert sum(n for title, n in charted.items() if "Errors" not in title) == len(found)
        failures = [event for event in found if event.kind != "ok"]
        errors = sum(event.type in view.error_types for event in failures)
        assert charted["Errors by kind"] == sum(group.count for group in view.groups) == errors
        assert charted["Errors by model"] in (errors, 0)
        assert bool(errors) == any(e.type in ("attempt", "tool", "call", "run") for e in failures)
        broken_down = [bar for chart in figures.breakdowns(view) for bar in chart.bars.values()]
        guards = sum(event.type in ("loop", "budget") for event in found)
        assert sum(bar.total() for bar in broken_down) == guards

        problems_first = number % 3 != 1
        places = defaultdict(list)
        for event in found:
            place = (rank(event) if problems_first else 0, -event.time)
            places[event.scope.run_id or event.message].append(place)
        listed = every_request(
            database, view, problems_first=problems_first, seconds=60 if number % 2 else 0
        )
        names = [request.event.run_id or request.event.message for request in listed]
        assert sorted(names) == sorted(places), wanted
        order = [min(places[name]) for name in names]
        assert order == sorted(order), wanted


def test_a_request_is_summed_whole_whatever_part_of_it_matches(database, events):
    view = log_overview.load(database, LogFilter(models=("a/m",)), now=NOW, rows_since=0)
    listed = list(every_request(database, view))
    assert len(listed) > 20
    for request in listed:
        own = [event for event in events if event.scope.run_id == request.event.run_id]
        attempts = [event for event in own if event.type == "attempt"]
        assert (request.outcome, request.duration) == (own[-1].kind, own[-1].duration)
        assert (request.attempts, request.cost) == (len(attempts), sum(a.cost for a in attempts))


def test_a_search_that_runs_out_of_time_shows_just_the_span_that_it_read(
    database, events, monkeypatch
):
    monkeypatch.setattr("atlas_core.store.log.ranges._RANGE_ROWS", 100)
    wanted, counts = LogFilter(since=START - DAY, text="node 1"), []
    while True:
        view = log_overview.load(database, wanted, now=NOW, rows_since=0, seconds=0)
        found = [event for event in events if matches(event, view.wanted)]
        counts.append(sum(total.count for total in view.events))
        assert counts[-1] == len(found)
        listed = {request.event.run_id for request in every_request(database, view)}
        assert listed == {event.scope.run_id for event in found}
        if not view.cut_short:
            break
        wanted = wanted.replace(until=view.since)
    assert len(counts) > 3
    assert sum(counts) == sum(matches(event, wanted.replace(until=None)) for event in events)
