"""A real server, on default settings, whose database goes silent or away."""

import re
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from atlas_core import Settings
from atlas_core.store.alerts import Alerts
from atlas_core.store.database import Database
from atlas_core.store.destinations import StoredDestinations
from tests.support.app import eventually, run_atlas
from tests.support.databases import PASSWORD
from tests.support.provider import chain_settings
from tests.support.relay import Relay

DOWN = "Atlas cannot use its database"


@pytest.fixture
def relay(postgres):
    relay = Relay(postgres.port)
    yield relay
    relay.stop()


@pytest.fixture
def client(postgres_location, postgres, relay, serve_provider, serve_atlas):
    """A client of a gateway that reaches PostgreSQL through the relay, under a budget."""
    budget = {"period": "month", "tokens": 10**9}
    settings = chain_settings(serve_provider("Fine"), budgets={"cap": budget})
    url = postgres_location.url.replace(f":{postgres.port}/", f":{relay.port}/")
    server = serve_atlas(settings, "--gateway-only", env={"ATLAS_DATABASE_URL": url})
    headers = {"authorization": f"Bearer {run_atlas('keys', 'create', 'app').stdout.strip()}"}
    with httpx.Client(base_url=server.url, headers=headers, timeout=60) as client:
        assert call(client) == 200
        yield client


def call(client):
    body = {"model": "default", "messages": [{"role": "user", "content": "Hi"}]}
    return client.post("/v1/chat/completions", json=body).status_code


def test_pooled_connections_that_went_silent_are_replaced(client, relay):
    eventually(lambda: client.get("/readyz").is_success)
    relay.silence_open_connections()
    silenced = time.monotonic()
    eventually(lambda: call(client) == 200, timeout=15)
    assert time.monotonic() - silenced < 15


def test_a_connection_that_goes_silent_while_it_holds_the_budgets_lock(client, relay):
    relay.silence_at = b"INSERT INTO atlas_holds"
    silenced = time.monotonic()
    with ThreadPoolExecutor() as pool:
        refused = pool.submit(call, client)
        eventually(lambda: client.get("/readyz").status_code == 503, timeout=7)
        assert refused.result() == 503

    eventually(lambda: call(client) == 200, timeout=15)
    assert time.monotonic() - silenced < 15
    eventually(lambda: client.get("/readyz").is_success, timeout=5)


def test_a_slow_report_is_not_taken_for_silence(postgres_location):
    with closing(Database(postgres_location)) as db, db.read(slow=True) as connection:
        assert connection.exec_driver_sql("SELECT 1 FROM pg_sleep(8)").scalar() == 1


def assert_one_alert(webhook, location):
    fired, resolved = webhook.notices
    assert (fired["type"], resolved["type"]) == ("failure", "success")
    with closing(Database(location)) as db:
        (incident,) = Alerts(db).history(10)
    (alert,) = incident.alerts
    assert alert.rule == "database_down"
    assert [re.search(r"Alert id: (\w+)", n["message"])[1] for n in webhook.notices] == [
        alert.id
    ] * 2
    assert PASSWORD not in fired["message"]


def test_two_servers_send_one_alert_while_postgres_is_down(
    postgres_location, postgres, serve_atlas, webhook
):
    env = {"ATLAS_ALERT_URL": webhook.address}
    for _ in range(2):
        serve_atlas(Settings(), "--gateway-only", env=env)
    time.sleep(3)  # Until each knows which of them evaluates the rules.

    postgres.stop("immediate")
    webhook.wait_for(DOWN)
    postgres.start()
    webhook.wait_for(f"Resolved: {DOWN}")

    assert_one_alert(webhook, postgres_location)


def test_a_locked_sqlite_file_is_an_alert_whose_notice_is_retried(
    sqlite_location, home, serve_atlas, webhook
):
    with closing(Database(sqlite_location)) as db:
        StoredDestinations(db).add("Stored", webhook.address, author="ana")
    serve_atlas(Settings(), "--gateway-only")
    webhook.status = 503
    with closing(sqlite3.connect(home / "atlas.db", timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        webhook.wait_for(DOWN)
        webhook.status = 200
        webhook.notices.clear()
        assert "locked" in webhook.wait_for(DOWN)["message"]
    webhook.wait_for(f"Resolved: {DOWN}")

    assert_one_alert(webhook, sqlite_location)
