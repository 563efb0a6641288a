"""Two replicas under load behind nginx, while one is killed and PostgreSQL crashes."""

import re
import ssl
import threading
import time
from contextlib import contextmanager
from decimal import Decimal
from typing import NamedTuple

import httpx

from atlas_core.budgets.caps import Cap
from atlas_core.budgets.usage import allowance
from atlas_core.providers.scripted import Fail
from atlas_core.records.log_filter import LogFilter
from atlas_core.store.alerts import Alerts
from atlas_core.store.deliveries import Deliveries
from atlas_core.store.gateway_keys import GatewayKeys
from atlas_core.store.log.rows import scan
from tests.support.app import PATIENCE, eventually
from tests.support.budgets import PRICES, costing, daily
from tests.support.provider import chain_settings

# Every call reserves and costs ten cents, so the budget pays for exactly 60.
TOKENS, PRICE, CAP = 100, Decimal("0.10"), 6
CALLERS = 6


class Answer(NamedTuple):
    status: int
    request_id: str | None
    text: str
    time: float


def call(client, key, target):
    body = {"model": target, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": TOKENS}
    reply = client.post(
        "/v1/chat/completions", json=body, headers={"authorization": f"Bearer {key}"}
    )
    return Answer(reply.status_code, reply.headers.get("x-request-id"), reply.text, time.time())


@contextmanager
def load(client, key, target):
    answers, stop = [], threading.Event()

    def keep_calling():
        while not stop.wait(0.1):
            answers.append(call(client, key, target))

    callers = [threading.Thread(target=keep_calling) for _ in range(CALLERS)]
    for caller in callers:
        caller.start()
    try:
        yield answers
    finally:
        stop.set()
        for caller in callers:
            caller.join()


def next_with(answers, status, count=CALLERS):
    """Waits for `count` more answers with this status."""
    start = len(answers)
    eventually(lambda: sum(answer.status == status for answer in answers[start:]) >= count)
    return [answer for answer in answers[start:] if answer.status == status]


def test_no_budget_is_passed_and_nothing_is_lost(serve_team, serve_provider, postgres, webhook):
    go_on = threading.Event()
    paid = serve_provider(*[costing(TOKENS)] * 20, costing(TOKENS, delay=go_on))
    free, bad_key, no_quota = map(serve_provider, (costing(TOKENS), Fail("auth"), Fail("quota")))
    settings = chain_settings(
        paid,
        free,
        bad_key,
        no_quota,
        model=PRICES,
        # Calls are held until a notice is on its way, and a probe of their model costs less.
        hedging={"enabled": False},
        chains={
            "default": {"models": ["a/model"]},
            "others": {"models": ["b/model", "c/model", "d/model"]},
        },
        budgets={"cap": daily(per="key", usd=float(CAP), only=["capped"])},
    )
    team = serve_team(settings, {"ATLAS_ALERT_URL": webhook.address})
    keys = GatewayKeys(team.db)
    capped, uncapped = (keys.create(name, author="test") for name in ("capped", "uncapped"))
    trust = ssl.create_default_context(cafile=team.certificate)

    with (
        httpx.Client(base_url=team.url, verify=trust, timeout=PATIENCE) as client,
        load(client, uncapped, "b/model") as unbudgeted,
        load(client, capped, "default") as budgeted,
    ):
        try:
            # One replica dies with calls in flight, while a notice is on its way.
            paid.wait_for(requests=20 + CALLERS)
            webhook.answering.clear()
            call(client, uncapped, "c/model")
            eventually(lambda: webhook.notices)
            team.replicas[0].process.kill()
            killed = time.time()
            team.replicas[0].process.wait()
            webhook.answering.set()
            next_with(unbudgeted, 200)

            postgres.stop("immediate")
        finally:
            go_on.set()
        refusals = next_with(budgeted, 503)
        eventually(lambda: client.get("/readyz").status_code == 503)
        assert client.get("/healthz").json() == {"ready": False, "database": "unavailable"}
        sent = paid.count
        call(client, uncapped, "d/model")
        next_with(unbudgeted, 200, 3 * CALLERS)
        assert paid.count == sent

        postgres.start()
        eventually(lambda: client.get("/readyz").is_success)
        eventually(lambda: any("is spent" in answer.text for answer in budgeted))

    assert all("budget" in refusal.text and "database" in refusal.text for refusal in refusals)
    assert {answer.status for answer in unbudgeted} <= {200, 502}
    assert sum(answer.status == 502 for answer in unbudgeted) <= CALLERS

    spent = allowance(team.db, Cap("cap", settings.budgets["cap"], "capped"), time.time()).usd
    answered = sum(answer.status == 200 for answer in budgeted)
    assert 20 < answered < paid.count, "The kill cut no call short."
    assert paid.count * PRICE <= spent == CAP

    # A kill may lose a second of its replica's log rows; twice that, on a busy machine.
    owed = {
        answer.request_id
        for answer in (*budgeted, *unbudgeted)
        if answer.status == 200 and not killed - 2 < answer.time < killed + 1
    }

    def logged():
        return [row.run_id for row in scan(team.db, LogFilter(types=("call",), kinds=("ok",)))]

    eventually(lambda: owed <= set(logged()))
    assert len(logged()) == len(set(logged()))

    def announced():
        incidents = Alerts(team.db).open_incidents()
        notices = Deliveries(team.db).of(incident.lead.id for incident in incidents).values()
        done = {notice.alert for notice in notices if notice.sent}
        return [incident for incident in incidents if incident.lead.id in done]

    rules = {"key_rejected", "quota_spent", "budget_spent"}
    eventually(lambda: rules <= {alert.rule for each in announced() for alert in each.alerts})
    for alert in (incident.lead for incident in announced()):
        bodies = [n["message"] for n in webhook.notices if n["title"] == alert.title]
        assert {re.search(r"Alert id: (\w+)", body)[1] for body in bodies} == {alert.id}
        assert len(bodies) <= (2 if alert.fired < killed else 1)
    assert "Traceback" not in team.replicas[1].output
