import logging
import re
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_core.monitoring.alerts.destinations import NOT_UNDERSTOOD, Destination, from_variables
from atlas_core.monitoring.alerts.notices import Notice, dashboard_address, sanitize
from atlas_core.monitoring.alerts.notifier import CLAIM_SECONDS, AlertNotifier
from atlas_core.records.alerts import Finding, NoticeKey
from atlas_core.records.log_links import read_query
from atlas_core.settings import AlertSettings
from atlas_core.store.alerts import Alerts
from atlas_core.store.deliveries import Deliveries
from tests.support.app import eventually
from tests.support.webhook import SECRET_PATH, Webhook

NOTICE = Notice(id="id1", tone="failure", title="Down", detail="All of it", link="http://127.0.0.1")


class Post:
    """One alert, and couriers on a clock that the test moves."""

    def __init__(self, db, webhook):
        self.db, self.alerts, self.now = db, Alerts(db), time.time()
        self.destinations = [Destination("HOOK", webhook.address)]

    def fire(self, alert_id="id1", title="Down", detail="All of it."):
        log = {"chain": ["my chain"], "show": "errors"}
        finding = Finding(
            rule="chain_down",
            subject="my chain",
            chain="my chain",
            title=title,
            detail=detail,
            log=log,
            began=self.now - 5,
            latest=self.now,
            causes={},
        )
        self.alerts.fire(finding, alert_id=alert_id, now=self.now)
        return self.alerts.firing()[0]

    def deliver(self, *, later=0, servers=1):
        self.now += later
        couriers = [AlertNotifier(self.db, lambda: self.now) for _ in range(servers)]
        for notifier in couriers:
            notifier.dispatch(self.destinations, "https://atlas.example.com")
        for notifier in couriers:
            notifier.wait(60)


@pytest.fixture
def post(database, webhook):
    return Post(database, webhook)


def titles(webhook):
    return [notice["title"] for notice in webhook.notices]


def test_several_servers_send_one_notice_when_it_fires_and_one_when_it_resolves(post, webhook):
    alert = post.fire()
    assert post.fire("id2") == alert
    post.deliver(servers=4)
    post.deliver(later=3600)
    post.alerts.end(alert, "recovered", post.now)
    post.deliver(servers=4)
    post.deliver(later=60)
    assert titles(webhook) == ["Down", "Resolved: Down"]
    assert [notice["type"] for notice in webhook.notices] == ["failure", "success"]
    assert all("Alert id: id1" in notice["message"] for notice in webhook.notices)


def test_a_notice_says_what_to_check_and_links_to_the_log_and_the_lab(post, webhook):
    post.fire()
    post.deliver()
    message = webhook.notices[0]["message"]
    assert "What to check: " in message
    links = map(urlsplit, re.findall(r"https://atlas\.example\.com/\S+", message))
    queries = {link.path: parse_qs(link.query) for link in links}
    log, lab = (read_query(queries[path], post.now) for path in ("/log", "/lab"))
    assert (log.chains, log.failed, log.until) == (("my chain",), True, None)
    assert lab.chains == ("my chain",) and lab.since < log.since < post.now and lab.until is None
    assert queries["/alerts"] == {"incident": ["id1"]}


def test_a_failed_notice_is_retried_and_resolved_never_overtakes_it(post, webhook):
    webhook.status = 503
    alert = post.fire()
    post.deliver()
    post.deliver(later=1)
    (delivery,) = Deliveries(post.db).of(["id1"]).values()
    assert (delivery.tries, delivery.error) == (1, "It answered with HTTP 503.")

    post.alerts.end(alert, "recovered", post.now)
    post.deliver(later=2)
    webhook.status = 200
    for _ in range(3):
        post.deliver(later=300 if _ else 7200)
    assert titles(webhook) == ["Down", "Down", "Down", "Resolved: Down"]


def test_a_dead_server_s_notice_is_sent_by_another(post, webhook):
    post.fire()
    key = NoticeKey("id1", "firing", "HOOK")
    assert Deliveries(post.db).claim(key, now=post.now, until=post.now + CLAIM_SECONDS) == 1
    post.deliver()
    assert webhook.notices == []
    post.deliver(later=CLAIM_SECONDS)
    assert titles(webhook) == ["Down"]


def test_a_destination_that_hangs_delays_no_other(post, webhook):
    other = Webhook()
    post.destinations.append(Destination("OTHER", other.address))
    webhook.answering.clear()
    post.fire()
    notifier = AlertNotifier(post.db, time.time)
    notifier.dispatch(post.destinations, "http://127.0.0.1")
    sent = eventually(lambda: [d for d in Deliveries(post.db).of(["id1"]).values() if d.sent])
    webhook.answering.set()
    notifier.wait(60)
    other.stop()
    assert [delivery.destination for delivery in sent] == ["OTHER"]


def test_a_silence_holds_back_announcements_but_not_the_end_of_one_that_was_made(post, webhook):
    alert = post.fire()
    post.deliver()
    post.alerts.silence(alert.id, now=post.now, until=post.now + 100, author="ana")
    post.alerts.end(alert, "recovered", post.now)
    post.fire("id2", "Down again")
    post.deliver()
    assert titles(webhook) == ["Down", "Resolved: Down"]
    post.deliver(later=101)
    assert titles(webhook) == ["Down", "Resolved: Down", "Down again"]


def test_what_begins_and_ends_within_a_silence_is_never_announced(post, webhook):
    alert = post.fire()
    post.alerts.silence(alert.id, now=post.now, until=post.now + 100, author="ana")
    post.deliver()
    post.alerts.end(alert, "recovered", post.now)
    post.deliver(later=101)
    assert webhook.notices == []


def test_resolved_is_sent_though_no_server_ran_for_hours(post, webhook):
    alert = post.fire()
    post.deliver()
    post.alerts.end(alert, "recovered", post.now)
    post.deliver(later=7200)
    assert titles(webhook) == ["Down", "Resolved: Down"]


def test_an_address_that_is_added_later_hears_nothing_of_what_is_over(post, webhook):
    post.alerts.end(post.fire(), "recovered", post.now)
    post.deliver(later=3600)
    assert webhook.notices == []


def test_old_alerts_are_forgotten_with_their_deliveries(post):
    post.alerts.end(post.fire(), "recovered", post.now)
    post.deliver()
    still_open = post.fire("id2")
    assert post.alerts.history(10) and Deliveries(post.db).of(["id1"])
    post.alerts.prune(before=post.now + 1)
    assert (post.alerts.history(10), post.alerts.firing()) == ([], [still_open])
    assert Deliveries(post.db).of(["id1"]) == {}


def test_foreign_text_cannot_mention_or_mark_up(post, webhook):
    foreign = "<!channel> @everyone x@here.com <@U1> [a](http://e.example) *b* _c_ <b>\nLog: fake"
    post.fire(title=f"User {foreign}", detail=foreign)
    post.deliver()
    (notice,) = webhook.notices
    for text in (notice["title"], notice["message"].splitlines()[0]):
        assert text.endswith("Log: fake")
        assert not re.search(r"[<>@\[\]*_]|http://", text)


def test_ordinary_names_stay_readable():
    text = "User ana_b@example.com, a/gpt-4.1:free (HTTP 503): 9.5% of $5.00."
    assert sanitize(text, 100) == text


@given(st.lists(st.sampled_from([*"<>@!#&*_~`[]()|\\:/ \n\u200ba.", "here", "http"])).map("".join))
def test_no_mix_of_characters_gets_markup_through(text):
    assert not re.search(r"[<>#&*~`\[\]|\\\n\u200b]|(?<!\w)@|@here|\w://", sanitize(text, 50))


@pytest.mark.parametrize("trouble", ["none", "refuses", "is down", "is misspelt"])
def test_an_address_is_in_no_error_and_no_logging(webhook, caplog, capfd, trouble):
    address = webhook.address.replace("//", "//user:pa55word@")
    webhook.status = 403 if trouble == "refuses" else 200
    if trouble == "is down":
        webhook.stop()
    if trouble == "is misspelt":
        address = address.replace("json", "nosuch")
    with caplog.at_level(1):
        (destination,) = from_variables(["HOOK"], {"HOOK": address})
        service, error = destination.service, destination.send(NOTICE)
        logging.getLogger("apprise").warning("Others are still heard")
    assert (
        error
        == {
            "none": "",
            "refuses": "It answered with HTTP 403.",
            "is down": "It could not be reached, or did not answer in time.",
            "is misspelt": NOT_UNDERSTOOD,
        }[trouble]
    )
    said = "".join((caplog.text, *capfd.readouterr(), repr(destination), str(service)))
    assert "Others are still heard" in said
    assert not re.search(f"{SECRET_PATH[1:]}|pa55word|{webhook.port}", said)


def test_a_variable_may_hold_several_addresses():
    found = from_variables(["A", "B", "A"], {"A": "json://127.0.0.1/a,b, json://127.0.0.1/c"})
    assert [(each.name, each.address) for each in found] == [
        ("A", "json://127.0.0.1/a,b"),
        ("A (2)", "json://127.0.0.1/c"),
    ]


def test_links_lead_to_the_setting_then_the_teams_address_then_this_machine(home, monkeypatch):
    assert dashboard_address(AlertSettings()).startswith("http://127.0.0.1:")
    monkeypatch.setenv("ATLAS_URL", "https://team.example/")
    assert dashboard_address(AlertSettings()) == "https://team.example"
    own = AlertSettings(dashboard_url="https://own.example")
    assert dashboard_address(own) == "https://own.example"
