"""What each service is sent. Every request is turned to the webhook on loopback."""

import json
import re
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
from apprise.plugins import jira, opsgenie

from atlas_core.errors import SettingsError
from atlas_core.monitoring.alerts.destinations import Destination, typed_address
from atlas_core.monitoring.alerts.notices import Notice, notice_for_test

ID = "0123456789abcdef"
LINK = f"https://atlas.example.com/alerts?incident={ID}"
KEY = "a1" * 16
PAGERDUTY = "pagerduty://integration@api"
#: Each address, with what only its closing request holds.
PAGERS = {
    PAGERDUTY: '"event_action": "resolve"',
    f"opsgenie://{KEY}": f"/{ID}/close?identifierType=alias",
    f"jira://{KEY}": f"/{ID}/close?identifierType=alias",
    f"splunk://route@{KEY}": '"RECOVERY"',
    "pagertree://int_a1b2c3d4e5f": '"resolve"',
    f"signl4://{KEY}": '"resolved"',
    f"ilert://{KEY}": '"RESOLVE"',
    f"squadcast://{KEY}": '"resolve"',
    f"incidentio://source/{KEY}": '"resolved"',
    f"firehydrant://{KEY}": '"CLOSED"',
    "goalert://127.0.0.1/a1a1a1a1-a1a1-41a1-a1a1-a1a1a1a1a1a1": '"close"',
    f"opsimate://{KEY}@127.0.0.1": ID,
}


def notice(tone="failure", words="größer, für_alle! "):
    return Notice(
        id=ID,
        tone=tone,
        title=f"All models of chain {words * 7}",
        detail=words * 33,
        extras=(
            f"What to check: {words * 9}",
            f"Log: https://atlas.example.com/log?{'a=b&' * 300}",
        ),
        link=LINK,
    )


@pytest.fixture
def sent(webhook, monkeypatch):
    """Gives each request so far as text, with its method and path."""
    local, send = f"http://127.0.0.1:{webhook.port}", requests.Session.send

    def to_webhook(session, request, **options):
        request.url = local + request.path_url
        return send(session, request, **options | {"proxies": {}})

    monkeypatch.setattr(requests.Session, "send", to_webhook)
    monkeypatch.setitem(opsgenie.OPSGENIE_API_LOOKUP, "us", local)
    monkeypatch.setitem(jira.JIRA_API_LOOKUP, "us", local)
    webhook.answer = b'{"ok": true, "requestId": "1"}'
    return lambda: [
        f"{line} {json.dumps(body)}"
        for line, body in zip(webhook.lines, webhook.notices, strict=True)
    ]


@pytest.mark.parametrize(
    ("address", "text_of", "limit"),
    [
        (PAGERDUTY, lambda sent: sent["payload"]["summary"], 1024),
        (f"splunk://route@{KEY}", lambda sent: sent["state_message"], 400),
        (f"discord://{'1' * 18}/{KEY * 2}", lambda sent: sent["content"], 2000),
        (f"pover://{'u' * 30}@{'t' * 30}", lambda sent: sent["message"], 1024),
        (f"twilio://AC{KEY}:{KEY}@15550000001/15550000002", lambda sent: sent["Body"], 160),
        (f"gchat://space/{KEY}/{KEY}", lambda sent: sent["text"], 4000),
    ],
)
@pytest.mark.parametrize("words", ["größer, für_alle! ", "模型全部失败 ", "plain words, ok. "])
def test_a_long_notice_fits_the_service_and_keeps_its_link(
    sent, webhook, address, text_of, limit, words
):
    assert Destination("D", address).send(notice(words=words)) == ""
    (text,) = map(text_of, webhook.notices)
    assert len(text.encode()) <= limit
    assert LINK in text.replace("\\", "")
    assert "All models of chain" in json.dumps(webhook.notices[0])


def test_a_webhook_gets_all_of_it(webhook):
    whole = notice()
    Destination("D", webhook.address).send(whole)
    lines = webhook.notices[0]["message"].splitlines()
    assert lines == [whole.detail, *whole.extras, f"Incident: {LINK}", f"Alert id: {ID}"]


@pytest.mark.parametrize(("address", "closing"), PAGERS.items())
@pytest.mark.parametrize("is_test", [False, True])
def test_an_on_call_service_s_incident_is_opened_and_closed_under_one_key(
    sent, address, closing, is_test
):
    destination = Destination("D", address)
    if is_test:
        assert destination.test(notice_for_test(ID, "ana", "http://127.0.0.1")) == ""
    else:
        assert [destination.send(notice(tone)) for tone in ("failure", "success")] == ["", ""]
    opened, closed = sent()
    assert f'"{ID}"' in opened and re.search(f'["/]{ID}', closed)
    assert closing in closed and (closing == ID or closing not in opened)


@pytest.mark.parametrize("address", PAGERS)
def test_an_incident_that_is_not_known_to_be_over_stays_open_there(sent, address):
    assert (Destination("D", address).send(notice("info")), sent()) == ("", [])


def test_a_test_cannot_resolve_a_real_incident_under_the_address_s_own_key(sent, webhook):
    destination = Destination("D", f"{PAGERDUTY}?dedup=ours")
    destination.send(notice())
    destination.test(notice_for_test("test1", "ana", "http://127.0.0.1"))
    assert [event["dedup_key"] for event in webhook.notices] == ["ours", "test1", "test1"]
    assert "images" not in webhook.notices[0]


def test_a_service_whose_incidents_cannot_be_closed_gets_no_test_and_no_second_incident(sent):
    destination = Destination("D", f"betterstack://{KEY}")
    assert "cannot close" in destination.test(notice("info"))
    assert (destination.send(notice("success")), sent()) == ("", [])


@pytest.mark.parametrize(
    ("typed", "service"),
    [
        (" https://127.0.0.1/hook?token=1\n", "JSON"),
        ('"json://127.0.0.1/hook"', "JSON"),
        ("https://hooks.slack.com/services/T1234/B1234/abcd1234", "Slack"),
    ],
)
def test_an_address_is_read_as_people_paste_it(typed, service):
    assert Destination("D", typed_address(typed)).service == service


@pytest.mark.parametrize(
    "query",
    [
        "",
        "code=Ab1/x==",
        "api-version=1&sp=%2Ftriggers%2Frun&sig=a%2Bb%3D",
        "Token=100%2525&note=a+b%26c%3Bd&empty=",
        "method=GET&format=html&verify=no",
    ],
)
def test_a_plain_webhook_is_posted_to_with_its_query(webhook, query):
    address = typed_address(f"http://127.0.0.1:{webhook.port}/hook/?{query}#part")
    assert Destination("D", address).send(notice("failure")) == ""
    method, target = webhook.lines[0].split()
    assert (method, urlsplit(target).path) == ("POST", "/hook/")
    assert parse_qsl(urlsplit(target).query, True) == parse_qsl(query, True)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("  ", "Type the URL"),
        ("127.0.0.1/hook", "does not understand"),
        ("json://127.0.0.1/a, json://127.0.0.1/b", "one at a time"),
        ("json://127.0.0.1/" + "a" * 5000, "4,096"),
        ("slack://T1/B1/abc?blocks=yes&Templ%61te=notes.json", "must be in a variable"),
    ],
)
def test_a_wrong_address_is_refused_with_the_cause(typed, cause):
    with pytest.raises(SettingsError, match=cause):
        typed_address(typed)
