"""From real calls to a webhook: which alerts are one incident, and what is said of it when."""

import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import partial

import pytest

from atlas_core.events import new_id
from atlas_core.messages import Usage
from atlas_core.monitoring.alerts.grouping import causes_of, related
from atlas_core.monitoring.alerts.notices import links_of
from atlas_core.providers.scripted import Fail, Say
from atlas_core.records.alerts import Finding
from atlas_core.store.alerts import Alerts
from atlas_core.ui.alerts import wording
from tests.support.app import save_settings
from tests.support.provider import chain_settings
from tests.support.services import operate

pytestmark = pytest.mark.slow

ONCE = {"max_attempts": 1}
DOWN = "All models of chain default are failing"
REFUSED = Fail("invalid_request")


def send_as_seven_users(server):
    for number in range(7):
        server.send(6, user=f"user{number}")


@pytest.mark.parametrize("faults", [("overloaded", "server"), ("auth", "quota")])
def test_a_total_outage_is_one_incident_with_one_notice_and_one_resolution(
    location, watch, serve, serve_provider, webhook, faults
):
    a, b = (serve_provider(Fail(kind)) for kind in faults)
    first, second = serve(chain_settings(a, b, retry=ONCE)), serve()
    send_as_seven_users(first)
    watch.wait(1, every=1)  # The other rules find their cases before the chain's does.
    watch.wait(30)
    (incident,) = watch.open
    assert {"chain_down", "error_rate", "user_errors"} <= {each.rule for each in incident.alerts}
    assert watch.titles == [DOWN]
    assert "Also: The error rate is above 5%" in webhook.notices[0]["message"]

    for server, author in ((first, "ana"), (second, "bo")):
        server.alerts.acknowledge(incident.id, author=author, now=time.time())
    assert {each.acknowledged_by for each in watch.open[0].alerts} == {"ana"}

    for provider, name in ((a, "a/model"), (b, "b/model")):
        provider.script("Back")
        first._portal.call(operate(first.engine).probe(name))
    first.send()
    watch.wait(36)
    assert watch.titles == [DOWN, f"Resolved: {DOWN}"]
    assert [each.id for each in watch.ended] == [incident.id]

    first.send(user="user0")
    watch.wait(900, every=60)
    assert (watch.open, len(watch.titles)) == ([], 2)


def test_the_failures_of_a_resolved_outage_do_not_count_against_a_user_again(
    watch, serve, serve_provider
):
    a = serve_provider(Fail("server"))
    server = serve(chain_settings(a, retry=ONCE, breaker={"failure_threshold": 100}))
    server.send(6, user="ana")
    watch.wait(6)
    a.script("Back")
    server.send()
    watch.wait(36)
    a.script(Fail("server"), "Hi")
    server.send(2, user="ana")
    watch.wait(15)
    assert (watch.open, watch.titles) == ([], [DOWN, f"Resolved: {DOWN}"])


def test_separate_causes_are_separate_incidents(watch, serve, serve_provider):
    a, b = serve_provider(Fail("server")), serve_provider(REFUSED)
    chains = {"default": {"models": ["a/model"]}, "other": {"models": ["b/model"]}}
    server = serve(chain_settings(a, b, chains=chains, retry=ONCE))
    server.send()
    server.send(6, "other", user="ana")
    watch.wait(36)
    assert watch.titles == [DOWN, "User ana keeps hitting errors"]

    a.script("Back")
    server.send()
    watch.wait(36)
    assert [incident.title for incident in watch.open] == ["User ana keeps hitting errors"]


def test_twenty_chains_on_one_provider_are_one_incident(watch, serve, serve_provider):
    names = [f"model{number}" for number in range(20)]
    chains = {name: {"models": [f"a/{name}"]} for name in names}
    a = serve_provider(Fail("server"), models=names)
    server = serve(chain_settings(a, chains=chains, retry=ONCE))
    for name in names:
        server.send(1, name)
    watch.wait(15)
    (incident,) = watch.open
    assert sum(alert.rule == "chain_down" for alert in incident.alerts) == 20
    assert len(watch.titles) == 1


def test_an_old_acknowledged_incident_does_not_swallow_a_new_outage(watch, serve, serve_provider):
    a, b = serve_provider(Fail("quota")), serve_provider("Hi")
    server = serve(chain_settings(a, b, retry=ONCE))
    server.send()
    watch.wait(600, every=60)
    server.alerts.acknowledge(watch.open[0].id, author="ana", now=time.time())
    b.script(Fail("server"))
    server.send()
    watch.wait(6)
    assert watch.titles == ["The quota at a is spent", DOWN]
    assert [bool(incident.acknowledgement) for incident in watch.open] == [False, True]


def test_what_outlasts_an_outage_is_announced_and_hides_no_second_outage(
    watch, serve, serve_provider, webhook
):
    a, b = serve_provider(Fail("auth")), serve_provider(Fail("server"))
    server = serve(chain_settings(a, b, retry=ONCE))
    server.send()
    watch.wait(15)
    b.script("Back")
    server.send()
    watch.wait(120, every=6)
    rejected = "The key of a is rejected"
    assert sorted(watch.titles) == sorted([DOWN, f"Resolved: {DOWN}", rejected])
    assert [incident.title for incident in watch.open] == [rejected]
    (end,) = (each["message"] for each in webhook.notices if each["type"] == "success")
    assert end.startswith("This alert resolved after ") and "The incident is still open" in end

    b.script(Fail("server"))
    server.send()
    watch.wait(6)
    assert watch.titles[3:] == [DOWN]


def test_a_silenced_outage_that_was_announced_is_still_resolved_once(watch, serve, serve_provider):
    a = serve_provider(Fail("server"))
    server = serve(chain_settings(a, retry=ONCE))
    server.send()
    watch.wait(6)
    now = time.time()
    server.alerts.silence(watch.open[0].id, now=now, until=now + 3600, author="ana")
    for _ in range(2):
        a.script(Fail("server"))
        send_as_seven_users(server)
        watch.wait(36, every=6)
        a.script("Back")
        server._portal.call(operate(server.engine).probe("a/model"))
        server.send()
        watch.wait(48, every=6)
    assert (len(watch.ended), watch.titles) == (2, [DOWN, f"Resolved: {DOWN}"])


def test_an_incident_that_gets_worse_is_announced_again_and_needs_a_new_acknowledgement(
    watch, serve, serve_provider
):
    a = serve_provider(Say("Hi", usage=Usage(8000, 100)))
    budgets = {"daily": {"per": "user", "period": "month", "tokens": 10_000}}
    server = serve(chain_settings(a, budgets=budgets))
    server.send(user="ana", max_output_tokens=100)
    watch.wait(36)
    server.alerts.acknowledge(watch.open[0].id, author="bo", now=time.time())
    server.send(3, user="ana", max_output_tokens=5000)
    watch.wait(15)
    (incident,) = watch.open
    assert watch.titles == ["Budget daily for ana is running low", "Budget daily for ana is spent"]
    assert incident.acknowledgement is None
    assert watch.report(incident).users == {"ana": 3}


def test_processes_that_fire_at_once_open_one_incident(database):
    def fire(number):
        finding = Finding(
            rule="model_stalled",
            subject=f"a/model{number % 4}",
            title="Stalled",
            detail="",
            log={},
            began=1.0,
            latest=1.0,
            causes=causes_of(models=[f"a/model{number % 4}"]),
        )
        join = partial(related, finding, 2.0)
        Alerts(database).fire(finding, alert_id=new_id(), now=2.0, related=join)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(fire, range(8)))
    (incident,) = Alerts(database).open_incidents()
    assert len(incident.alerts) == 4 and incident.lead.id == incident.id


@pytest.mark.parametrize(("failed", "answered"), [("a/model", "default"), ("default", "a/model")])
def test_a_drained_model_s_alert_resolves_by_whichever_way_it_answers(
    watch, serve, serve_provider, failed, answered
):
    server = serve(chain_settings(serve_provider("Hi")))
    operate(server.engine).drain("a/model", reason="Oops", seconds=600)
    server.send(1, failed)
    watch.wait(6)
    operate(server.engine).undrain("a/model")
    server.send(1, answered)
    watch.wait(15)
    assert (watch.open, watch.titles[1:]) == ([], [f"Resolved: {watch.titles[0]}"])


@pytest.mark.parametrize("shared", [True, False])
def test_another_chain_s_answer_resolves_only_an_outage_that_it_shared(
    watch, serve, serve_provider, shared
):
    a, chain = serve_provider(Fail("server")), {"models": ["a/model"]}
    server = serve(chain_settings(a, chains={"default": chain, "other": chain}, retry=ONCE))
    server.send()
    server.send(int(shared), "other")
    watch.wait(6)
    a.script("Back")
    server.send(1, "other")
    watch.wait(15)
    assert watch.titles[0].startswith("All models") and bool(watch.open) != shared


def test_a_rule_that_is_turned_off_in_an_outage_closes_it_and_resolves_nothing(
    watch, serve, serve_provider, webhook
):
    a = serve_provider(Fail("server"))
    serve(chain_settings(a, retry=ONCE)).send()
    watch.wait(6)
    save_settings(chain_settings(a, retry=ONCE, alerts={"off": ["chain_down"]}))
    watch.wait(6)
    assert watch.titles == [DOWN, f"Closed: {DOWN}"]
    assert webhook.notices[1]["type"] == "info" and "turned off" in webhook.notices[1]["message"]

    save_settings(chain_settings(a, retry=ONCE))
    watch.wait(6)
    assert watch.titles[2:] == [DOWN]


@pytest.mark.parametrize("fault", [Fail("server"), REFUSED])
def test_traffic_that_merely_stops_is_no_recovery(watch, serve, serve_provider, fault):
    serve(chain_settings(serve_provider(fault), retry=ONCE)).send(20)
    watch.wait(1200, every=60)
    (incident,) = watch.open
    (rate,) = (alert for alert in incident.alerts if alert.rule == "error_rate")
    assert rate.detail.startswith("No new failure, but no sign of recovery yet.")
    watch.wait(3600, every=120)
    assert watch.titles[1:] == [f"Closed: {watch.titles[0]}"]
    assert [each.ending for each in watch.ended] == ["no_traffic"]


def test_the_figures_follow_the_outage(watch, serve, serve_provider):
    server = serve(chain_settings(serve_provider(REFUSED)))
    for total in (20, 40):
        server.send(20, user="ana")
        watch.wait(3)
        assert sorted(alert.detail.split()[0] for alert in watch.open[0].alerts) == [str(total)] * 2


def test_answers_that_grow_old_start_no_alert(watch, serve, serve_provider):
    a = serve_provider("Hi")
    server = serve(chain_settings(a))
    server.send(40)
    watch.wait(200, every=100)
    a.script(REFUSED, REFUSED, "Hi")
    server.send(22)
    watch.wait(400, every=20)
    assert (watch.open, watch.ended) == ([], [])


def test_a_user_who_is_served_again_is_resolved_within_minutes(watch, serve, serve_provider):
    server = serve(chain_settings(serve_provider(*[REFUSED] * 6, "Hi")))
    server.send(6, user="ana")
    watch.wait(420, every=60)
    assert watch.open
    server.send(user="ana")
    watch.wait(120, every=15)
    assert watch.titles == [f"{each}User ana keeps hitting errors" for each in ("", "Resolved: ")]


def test_the_report_counts_who_was_hurt_what_was_saved_and_what_changed(
    location, watch, serve, serve_provider
):
    answer = Say("Hi", usage=Usage(900, 100))
    a, b, c = (serve_provider(answer) for _ in range(3))
    chains = {"default": {"models": ["a/model", "b/model"]}, "other": {"models": ["c/model"]}}
    prices = {"input_price": 1.0, "output_price": 1.0}
    settings = partial(chain_settings, a, b, c, chains=chains, model=prices)
    server = serve(settings())
    watch.wait(7200, every=7200)
    server.send(2)
    save_settings(settings(retry=ONCE))
    watch.wait(60, every=60)
    a.script(Fail("overloaded"))
    b.script(Fail("server"))
    server.send(2, user="ana")
    watch.wait(2, every=2)
    server.send(1, user="bo")
    server.send(5, "other", user="unhurt")
    watch.wait(6)
    b.script(answer)
    server.send(4)
    watch.wait(15)
    server.send(9)

    report = watch.report(*watch.ended)
    assert report.chains == ("default",)
    assert (report.requests.failed, report.requests.count) == (3, 7)
    assert (report.users, report.saved) == ({"ana": 2, "bo": 1}, {"b/model": 4})
    assert report.cost == report.usual_cost == Decimal("0.004")
    assert [[change.key for change in save.changes] for save in report.saves] == [
        ["retry.max_attempts"]
    ]


def test_the_resolved_notice_has_the_duration_and_the_log_link_of_the_page(
    watch, serve, serve_provider, webhook
):
    a, b = serve_provider(Fail("quota")), serve_provider("Hi")
    server = serve(chain_settings(a, b, retry=ONCE))
    server.send()
    watch.wait(132, every=12)
    b.script(Fail("server"))
    server.send()
    watch.wait(12)
    for provider, name in ((a, "a/model"), (b, "b/model")):
        provider.script("Back")
        server._portal.call(operate(server.engine).probe(name))
    server.send()
    watch.wait(36)
    (incident,) = watch.ended
    on_page = wording.state(incident, time.time())
    assert on_page.startswith("Resolved after 2 min ")
    ends = {each["title"]: each["message"] for each in webhook.notices if each["type"] == "success"}
    assert [message.splitlines()[0] for message in ends.values()] == [f"It r{on_page[1:]}"] * 2
    log = links_of(incident.worst, incident.began, incident.ended)["Log"]
    assert log in ends[f"Resolved: {DOWN}"]
