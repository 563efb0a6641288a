"""A database that release 0.1.0 wrote opens whole, and what it holds goes on working.

make_dumps.py says what is in it. The clock stands an hour after it was written.
"""

import base64
import json
import sqlite3
import sys
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import httpx
import pytest
import time_machine
from sqlalchemy import MetaData, create_engine, select

from atlas_core import Atlas, errors
from atlas_core.monitoring.alerts.destinations import Destination
from atlas_core.monitoring.alerts.notifier import AlertNotifier
from atlas_core.monitoring.alerts.report import load_report
from atlas_core.records.log_filter import LogFilter
from atlas_core.store.alerts import Alerts
from atlas_core.store.database import Database
from atlas_core.store.location import Location
from atlas_core.store.log.totals import estimated_spend, guard_totals
from tests.released.constants import (
    GATEWAY_KEY,
    PICTURE,
    PICTURE_URL,
    PROVIDER_KEY,
    SECRET_KEY,
    WRITTEN,
    signature,
)
from tests.support.app import eventually, run_atlas
from tests.support.provider import PROTOCOLS

NOW = WRITTEN + timedelta(hours=1)
SERVE = (
    f"import time_machine; time_machine.travel({NOW.timestamp()}).start();"
    "from atlas_core.cli import main; main()"
)


@pytest.fixture
def provider(serve_provider):
    return serve_provider("Fine.")


@pytest.fixture
def released(location, provider, home, monkeypatch):
    """Restores the dump into the test's database, and gives that database's address."""
    monkeypatch.setenv("ATLAS_SECRET_KEY", SECRET_KEY)
    dump = Path(__file__).with_name("postgres.sql" if location.url else "sqlite.sql").read_text()
    dump = dump.replace("127.0.0.1:PORT", f"127.0.0.1:{provider.port}")
    if location.url:
        import psycopg

        with psycopg.connect(location.url, client_encoding="utf8") as connection:
            connection.execute(dump)
    else:
        home.mkdir()
        with closing(sqlite3.connect(home / "atlas.db")) as connection:
            connection.executescript(dump)
    with time_machine.travel(NOW):
        yield (location.url or f"sqlite:///{home}/atlas.db").replace("ql://", "ql+psycopg://")


@pytest.fixture
def atlas(released):
    with Atlas() as atlas:
        yield atlas


def contents(url):
    """Every row of every table, read with no help from Atlas."""
    engine, metadata = create_engine(url), MetaData()
    metadata.reflect(engine)
    with engine.connect() as connection:
        tables = {
            name: [dict(row) for row in connection.execute(select(table)).mappings()]
            for name, table in metadata.tables.items()
            if name != "atlas_version"
        }
    engine.dispose()
    return tables


def weather(city: str) -> str:
    """The weather in a city."""


def go_on(atlas, provider, conversation, agent="openai_chat"):
    """The request that the provider gets for the conversation's next message."""
    run = atlas.agent(agent).run("And now?", user="ana", conversation=conversation, tools=[weather])
    assert run.text == "Fine."
    (request,) = provider.requests
    return request


def turns(request):
    return [(m.role, m.text) for m in request.messages if m.role != "system"]


def test_every_row_is_still_there_after_the_migrations(released):
    before = contents(released)
    assert len(before) == 25
    assert [name for name, rows in before.items() if not rows] == []

    Database(Location.from_env()).close()

    after = contents(released)
    for name, rows in before.items():
        kept = [{column: row[column] for column in rows[0]} for row in after[name]]
        assert [row for row in rows if row not in kept] == [], name


def test_the_saved_settings_are_in_force(atlas):
    settings = atlas.settings
    assert settings.chains["default"].models == ["anthropic/model", "openai_chat/model"]
    assert (settings.budgets["monthly"].usd, settings.budgets["key shop"].usd) == (1, 5)
    assert settings.agents["extractor"].output == "json"


def test_the_alert_is_an_incident_that_is_not_announced_again(atlas, webhook):
    db = atlas.engine.db
    (incident,) = Alerts(db).open_incidents()
    assert (incident.title, incident.id) == ("Budget monthly for bo is spent", incident.lead.id)
    assert incident.acknowledgement.acknowledged_by == "ana"
    assert load_report(db, incident, time.time()).users == {"bo": 1}

    notifier = AlertNotifier(db, time.time)
    for _ in range(2):
        notifier.dispatch([Destination("ATLAS_ALERT_URL", webhook.address)], "http://127.0.0.1")
        notifier.wait(60)
        Alerts(db).end(incident.lead, "recovered", time.time())
    (notice,) = webhook.notices
    assert (notice["title"], notice["type"]) == (f"Resolved: {incident.title}", "success")
    assert f"Alert id: {incident.id}" in notice["message"]


def test_the_stored_provider_key_is_sent(atlas, provider):
    atlas.text("anthropic/model", "Hello")
    assert provider.requests[0].key == PROVIDER_KEY


def test_the_spend_still_counts(atlas, provider):
    with pytest.raises(errors.BudgetExceededError, match="monthly for user bo"):
        atlas.text("default", "Hello", user="bo")
    assert provider.count == 0
    assert atlas.text("default", "Hello", user="ana").text == "Fine."


@pytest.mark.parametrize(
    ("chain", "backup"), [("drained", "openai_chat/model"), ("broken", "sandbox/backup")]
)
def test_a_drain_and_an_open_breaker_still_hold(atlas, chain, backup):
    assert [attempt.model for attempt in atlas.text(chain, "Hello").attempts] == [backup]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_conversation_goes_on_with_its_image_calls_and_reasoning(atlas, provider, protocol):
    request = go_on(atlas, provider, protocol, agent=protocol)

    assert request.protocol == protocol
    assert turns(request) == [
        ("user", "What's it like here?"),
        ("assistant", "Let me look."),
        ("tool", "Rain in Tromsø"),
        ("assistant", "It rains there."),
        ("user", "And now?"),
    ]
    assert base64.b64encode(PICTURE).decode() in json.dumps(request.json)
    (call,) = [call for message in request.messages for call in message.tool_calls]
    assert (call.name, call.arguments) == ("weather", {"city": "Tromsø"})
    assert request.signatures == (signature(protocol, 1), signature(protocol, 2))


def test_a_conversation_goes_on_with_another_protocol(atlas, provider):
    request = go_on(atlas, provider, "anthropic", agent="openai_responses")
    assert request.tool_results == ("Rain in Tromsø",)
    assert signature("anthropic", 1) not in json.dumps(request.json)


def test_a_summary_stands_for_the_messages_before_it(atlas, provider):
    request = go_on(atlas, provider, "summarized")
    assert "They spoke of animals." in request.text
    assert "Foxes" not in request.text
    assert turns(request)[-2:] == [("assistant", "Cats sleep."), ("user", "And now?")]
    assert "And cats?" in request.text


def test_notes_and_endings_keep_their_effect(atlas, provider):
    request = go_on(atlas, provider, "guarded")
    assert turns(request)[:5] == [
        ("user", "Give me JSON."),
        ("assistant", '{"ok": true}'),
        ("user", "And this?"),
        ("assistant", "A second try."),  # The first was withdrawn.
        ("user", "Go round."),
    ]
    assert json.dumps({"url": PICTURE_URL, "detail": "low"}) in json.dumps(request.json)
    assert len(request.tool_results) == 5
    assert "Something refused." not in request.text


def test_a_conversation_whose_process_died_goes_on(atlas, provider):
    request = go_on(atlas, provider, "interrupted")
    assert [role for role, _ in turns(request)] == ["user", "assistant", "tool", "user"]


def test_the_log_is_exported_whole(released):
    stored = contents(released)["atlas_log"]
    done = run_atlas("log", "export", "--format", "jsonl")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert sorted((r["type"], r["kind"]) for r in rows) == sorted(
        (r["type"], r["kind"]) for r in stored
    )


def test_its_estimates_loops_and_budget_events_are_counted(released):
    stored = contents(released)["atlas_log"]
    with closing(Database(Location.from_env())) as db:
        [estimated] = estimated_spend(db, LogFilter())
        guards = guard_totals(db, LogFilter())
    marked = [row["cost"] for row in stored if json.loads(row["detail"]).get("estimated")]
    assert (estimated.count, estimated.cost * 10**9) == (len(marked), sum(marked))
    assert [(each.kind, each.detail, each.count) for each in guards] == [
        ("spent", {"budget": "monthly", "holder": "bo"}, 1),
        ("warning", {"budget": "monthly", "holder": "bo"}, 1),
        ("stopped", {"tool": "weather"}, 1),
        ("warned", {"tool": "weather"}, 1),
    ]


def test_the_gateway_takes_its_key_and_goes_on_with_a_turn(released, provider, serve_atlas):
    command = [sys.executable, "-c", SERVE, "serve", "--port", "0", "--gateway-only"]
    server = serve_atlas(command=command)
    call_id = f"call_{'ab' * 12}_0"
    function = {"name": "weather", "arguments": '{"city":"Oslo"}'}
    body = {
        "model": "default",
        "tools": [{"type": "function", "function": {"name": "weather"}}],
        "messages": [
            {"role": "user", "content": "Weather?"},
            {
                "role": "assistant",
                "tool_calls": [{"id": call_id, "type": "function", "function": function}],
            },
            {"role": "tool", "tool_call_id": call_id, "content": "Rain"},
        ],
    }
    headers = {"authorization": f"Bearer {GATEWAY_KEY}"}
    with httpx.Client(base_url=server.url, headers=headers, timeout=60) as client:
        assert client.post("/v1/chat/completions", json=body).status_code == 200
        other_chain = client.post("/v1/chat/completions", json=body | {"model": "drained"})
        assert other_chain.is_client_error
        # With a team, only a key that has a grant may read them.
        eventually(
            lambda: 'atlas_alerts_firing{rule="budget_spent"} 1' in client.get("/metrics").text
        )

    (request,) = provider.requests
    assert request.signatures == (signature("gateway", 1),)
    assert request.messages[1].tool_calls[0].id == "own_1"
