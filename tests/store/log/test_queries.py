"""Every query is compared with plain Python over the events that were written."""

import random
from collections import Counter, defaultdict
from decimal import Decimal
from math import ceil

import pytest
from sqlalchemy import delete, event

from atlas_core.events import Attempt, CallFinished, LoopDetected, Scope
from atlas_core.messages import Usage
from atlas_core.records.log_filter import LogFilter
from atlas_core.store.log.rows import newest, request_rows, scan
from atlas_core.store.log.totals import (
    error_groups,
    estimated_spend,
    guard_totals,
    latencies,
    spend,
    totals,
)
from atlas_core.store.tables.log import EVENTS

DAY = 86400
START = 20_000 * DAY
EVERYTHING = LogFilter(traffic=())


def traffic(count=1500):
    chance = random.Random(1)
    for number in range(count):
        # Bursts, so that buckets of every grain hold several rows, some at the same instant.
        time = START + chance.randrange(40) * 8640 + round(chance.uniform(0, 200), 1)
        shared = {
            "time": time,
            "kind": chance.choice(["ok"] * 5 + ["server", "timeout", "cancelled"]),
            "model": chance.choice(["a/one", "a/two", "ab/one"]),
            "duration": chance.lognormvariate(0, 1),
            "scope": Scope(
                run_id=f"run{number}",
                user=chance.choice([None, "ana", "bo"]),
                agent=chance.choice([None, "coder"]),
                chain=chance.choice(["default", "cheap"]),
                key=chance.choice([None, "web"]),
                purpose=chance.choice(["answer", "judge"]),
                traffic=chance.choice(["live"] * 4 + ["sandbox", "drill"]),
            ),
        }
        cost = chance.choice([None, Decimal(chance.randrange(10**6)) / 10**9])
        yield Attempt(
            **shared, usage=Usage(chance.randrange(900), 7, estimated=number % 7 == 0), cost=cost
        )
        yield CallFinished(**shared, rescued=chance.random() < 0.2)
        if number % 30 == 0:
            tool = f"tool{number % 90}"
            yield LoopDetected(time=time, scope=shared["scope"], kind="stopped", tool=tool)


def value(event, name):
    return getattr(event.scope if hasattr(event.scope, name) else event, name) or ""


def matching(events, wanted):
    lists = {"type": wanted.types, "kind": wanted.kinds, "model": wanted.models}
    lists |= {"chain": wanted.chains, "agent": wanted.agents, "traffic": wanted.traffic}
    return [
        event
        for event in events
        if (wanted.since or 0) <= event.time < (wanted.until or float("inf"))
        and all(not allowed or value(event, name) in allowed for name, allowed in lists.items())
        and (not wanted.providers or value(event, "model").split("/")[0] in wanted.providers)
        and wanted.user in (None, value(event, "user"))
        and wanted.key in (None, value(event, "key"))
        and not (wanted.failed and event.kind in ("ok", "cancelled"))
    ]


def grouped(events, by, step):
    groups = defaultdict(list)
    for one in events:
        start = (int(one.time // step * step),) if step else ()
        groups[*start, *(value(one, name) for name in by)].append(one)
    return groups


def expected_sums(events, by, step):
    return {
        key: (
            len(group),
            sum(e.usage.input_tokens for e in group if e.type == "attempt"),
            sum(e.cost or 0 for e in group if e.type == "attempt"),
            sum(e.cost is None for e in group if e.type == "attempt"),
            sum(e.rescued for e in group if e.type == "call"),
            round(min(e.time for e in group), 3),
            round(max(e.time for e in group), 3),
        )
        for key, group in grouped(events, by, step).items()
    }


def sums(found, by, step):
    return {
        tuple(getattr(t, name) for name in (("start", *by) if step else by)): (
            *(t.count, t.input_tokens, t.cost, t.unpriced, t.rescued),
            *(round(t.first_seen, 3), round(t.last_seen, 3)),
        )
        for t in found
    }


def filters(count):
    chance = random.Random(2)
    choices = {
        "traffic": [(), ("sandbox", "drill")],
        "types": [("attempt",), ("call", "loop")],
        "kinds": [("server",), ("ok", "timeout")],
        "providers": [("a",)],
        "models": [("ab/one",)],
        "chains": [("cheap",)],
        "agents": [("coder",), ("",)],
        "user": ["ana", "ana", ""],
        "key": ["web"],
        "failed": [True],
    }
    for _ in range(count):
        edges = [START + chance.randrange(40) * 8640 + chance.randrange(200) + 0.25 for _ in "ab"]
        since, until = (chance.choice([edge, edge, None]) for edge in sorted(edges))
        named = chance.sample(sorted(choices), chance.randrange(4))
        given = {name: chance.choice(choices[name]) for name in named}
        yield LogFilter(since=since, until=until, **given), chance


@pytest.fixture
def events(write):
    events = list(traffic())
    # In several batches, so that rollups are added to as well as made.
    for start in range(0, len(events), 700):
        write(*events[start : start + 700])
    return events


def test_totals_from_rollups_equal_counts_from_the_events(database, events):
    for wanted, chance in filters(80):
        by = chance.sample(["type", "kind", "model", "chain", "user"], chance.randrange(3))
        step = chance.choice([None, 10, 60, 900, 3600, 6 * 3600, DAY])
        found = totals(database, wanted, by=by, step=step)
        assert sums(found, by, step) == expected_sums(matching(events, wanted), by, step), wanted


def test_spend_equals_the_attempts_costs(database, events):
    for wanted, chance in filters(60):
        by = chance.sample(
            ["user", "agent", "key", "model", "purpose", "kind"], chance.randrange(3)
        )
        step = chance.choice([None, 900, 3600, DAY])
        attempts = matching(events, wanted.replace(types=("attempt",)))
        found = spend(database, wanted, by=by, step=step)
        assert sums(found, by, step) == expected_sums(attempts, by, step), wanted
        estimates = [each for each in attempts if each.usage.estimated]
        found = estimated_spend(database, wanted, by=by, step=step)
        assert sums(found, by, step) == expected_sums(estimates, by, step), wanted


def test_loops_are_counted_by_agent_and_tool(database, events):
    for wanted, _ in filters(40):
        loops = [each for each in matching(events, wanted) if each.type == "loop"]
        found = {(t.agent, t.detail["tool"]): t.count for t in guard_totals(database, wanted)}
        assert found == Counter((value(each, "agent"), each.tool) for each in loops), wanted


def test_percentiles_are_within_five_percent(database, events):
    for wanted, chance in filters(40):
        wanted = wanted.replace(types=("call",), kinds=("ok",), failed=False)
        by, step = chance.choice([(), ("model",)]), chance.choice([None, 3600, DAY])
        found = latencies(database, wanted, by=by, step=step)
        groups = grouped(matching(events, wanted), by, step)
        assert {key: h.count for key, h in found.items()} == {k: len(g) for k, g in groups.items()}
        for key, group in groups.items():
            ordered = sorted(event.duration for event in group)
            for share in (0.5, 0.95):
                true = ordered[ceil(share * len(ordered)) - 1]
                assert found[key].percentile(share) == pytest.approx(true, rel=0.05)


def test_whole_buckets_are_answered_without_the_rows(database, events):
    with database.write() as connection:
        connection.execute(delete(EVENTS))
    wanted = LogFilter(since=START + 60, until=START + 3 * DAY + 8640 + 120)
    [total] = totals(database, wanted)
    assert total.count == len(matching(events, wanted))
    [total] = totals(database, LogFilter(user="ana"))
    assert total.count == len(matching(events, LogFilter(user="ana")))


def test_scans_hold_each_matching_row_once_and_in_order(database, events):
    for wanted, _ in filters(25):
        expected = sorted(matching(events, wanted), key=lambda event: event.time)
        scanned = list(scan(database, wanted))
        assert [(r.type, r.run_id) for r in scanned] == [(e.type, e.scope.run_id) for e in expected]
        assert newest(database, wanted, limit=211) == scanned[::-1][:211]


def test_a_scan_crosses_pages_of_rows_that_share_one_instant(database, write):
    write(*(Attempt(time=START, model="a/one", duration=1, number=n) for n in range(4500)))
    assert [row.detail["number"] for row in scan(database, EVERYTHING)] == list(range(4500))


def test_scripted_traffic_is_left_out_unless_asked_for(database, events):
    assert [total.traffic for total in totals(database, LogFilter(), by=["traffic"])] == ["live"]
    assert {row.traffic for row in scan(database, LogFilter())} == {"live"}


def test_a_request_is_found_whatever_its_traffic(database, events):
    drill = next(event.scope for event in events[3:] if event.scope.traffic == "drill")
    assert [row.type for row in request_rows(database, drill.run_id)] == ["attempt", "call"]


def failure(time, message, model="a/one", **fields):
    return Attempt(time=time, model=model, duration=1, kind="server", message=message, **fields)


def test_errors_that_differ_in_ids_and_numbers_are_one_group(database, write):
    template = "Request {} failed after {} s on node {}"
    messages = [
        template.format("req_8f3aB9", 1.25, "10.0.0.7"),
        template.format("req_AbCdEfGh", 30, "eu-7"),
        template.format("6f9619ff-8b86-d011-b42d-00c04fc964ff", "1,200", "deadbeefcafe"),
    ]
    write(
        failure(START, messages[0]),
        failure(START + 5, "The disk is full"),
        failure(START + DAY, messages[1], "a/two"),
        failure(START + 2 * DAY, messages[2], "a/two"),
    )
    first, second = error_groups(database, LogFilter())
    assert (first.count, first.first_seen, first.last_seen) == (3, START, START + 2 * DAY)
    assert (first.message, first.models) == (messages[2], ("a/two", "a/one"))
    assert (second.count, second.message) == (1, "The disk is full")
    rows = newest(database, LogFilter(pattern=first.pattern))
    assert [row.message for row in rows] == messages[::-1]


@pytest.mark.parametrize(
    ("text", "found"),
    [("DISK", [0]), ("100%", [1]), ("%", [1]), ("_", []), ("' OR 1=1", []), ("req-9", [2])],
)
def test_search_text_is_taken_literally(database, write, text, found):
    write(
        failure(START, "The disk is full"),
        failure(START + 1, "At 100% of the quota"),
        failure(START + 2, "At 1000 a minute", provider_request_id="req-9"),
    )
    assert [row.time - START for row in newest(database, LogFilter(text=text))] == found


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_no_query_reads_a_whole_table_or_the_wrong_index(database, events):
    def plans(ask, wanted):
        sent = []

        def record(connection, cursor, statement, parameters, *_):
            sent.append((statement, parameters))

        event.listen(database.engine, "before_cursor_execute", record)
        ask(database, wanted)
        event.remove(database.engine, "before_cursor_execute", record)
        with database.read() as connection:
            explained = [connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {s}", p) for s, p in sent]
            return Counter(step.detail for plan in explained for step in plan)

    for wanted, _ in filters(30):
        for ask in (totals, spend, estimated_spend, guard_totals, error_groups, newest):
            assert not [step for step in plans(ask, wanted) if step.startswith("SCAN atlas_")]
    span = LogFilter(since=START + 0.5, until=START + 3 * DAY + 100)
    failed_calls = {"failed": True, "types": ("call",)}
    for changes, index in [
        ({"failed": True}, "atlas_log_problems (time>? AND time<?)"),
        (failed_calls, "atlas_log_failures (time>? AND time<?)"),
        (failed_calls | {"user": "ana"}, "atlas_log_failures (time>? AND time<?)"),
        ({"user": "ana"}, "atlas_log_user (user=? AND time>? AND time<?)"),
        ({"run_id": "run7"}, "atlas_log_run (run_id=?)"),
    ]:
        for ask in (totals, newest):
            assert f"SEARCH atlas_log USING INDEX {index}" in plans(ask, span.replace(**changes))
    assert any("start=? AND user=?" in step for step in plans(totals, span.replace(user="ana")))
