import re
from contextlib import suppress
from urllib.parse import parse_qs, parse_qsl

import pytest

from atlas_core import Atlas, errors
from atlas_core.providers.scripted import Fail
from atlas_core.settings import AgentSettings
from atlas_core.store import audit
from atlas_core.store.alerts import Alerts
from atlas_core.store.deliveries import Deliveries
from atlas_core.store.destinations import StoredDestinations
from atlas_core.store.keys import ProviderKeys
from tests.support.app import eventually, save_settings
from tests.support.provider import chain_settings
from tests.support.webhook import SECRET_PATH
from tests.support.widgets import labelled


def words(app):
    assert not app.exception
    kinds = (
        app.markdown,
        app.caption,
        app.header,
        app.subheader,
        app.warning,
        app.error,
        app.success,
    )
    shown = " ".join(each.value for kind in kinds for each in kind).replace("\\", "")
    shown += " ".join(each.proto.body for each in app.get("html"))
    assert SECRET_PATH not in shown
    return shown


def click(app, label):
    return next(button for button in app.button if button.label == label).click().run()


@pytest.fixture
def alert(open_page, serve_provider):
    settings = chain_settings(serve_provider(Fail("quota")), serve_provider("Hi"))
    with Atlas(settings) as atlas, suppress(errors.ProviderError):
        atlas.text("default", "Hello")
    return eventually(Alerts(open_page.engine.db).firing)[0]


def test_an_open_incident_says_that_waiting_requests_are_not_counted(open_page, alert):
    shown = words(open_page("alerts", incident=alert.incident))
    assert "None of 1 request failed so far. Those that still wait are not counted." in shown


def test_an_alert_is_acknowledged_and_silenced_by_someone(open_page, alert):
    app = open_page("alerts")
    assert "The quota at a is spent" in words(app)
    other_tab = open_page("alerts", incident=alert.id)
    assert "Acknowledged by local" in words(click(app, "Acknowledge"))
    assert "Acknowledged by local" in words(click(other_tab, "Acknowledge"))
    app.menu_button[0].click("For 4 hours").run()
    assert "No notices until" in words(app)
    for tab in (open_page("alerts"), app):
        assert "No notices until" not in words(click(tab, "End the silence"))
    trail = [entry.action for entry in audit.entries(open_page.engine.db, limit=9)]
    assert [action for action in trail if action.startswith("alert.")] == [
        "alert.unsilence",
        "alert.silence",
        "alert.acknowledge",
    ]


@pytest.fixture
def outage(open_page, serve_provider):
    with Atlas(chain_settings(serve_provider(Fail("quota")))) as atlas, suppress(errors.AtlasError):
        atlas.text("default", "Hello")
    alerts = Alerts(open_page.engine.db)
    return eventually(lambda: [each for each in alerts.firing() if each.rule == "chain_down"])[0]


def test_an_incident_s_links_open_its_rows_and_its_replay(open_page, alert):
    app = open_page("alerts", incident=alert.id)
    links = {each.proto.page: each.proto.query_string for each in app.get("page_link")}
    log = open_page("log", **parse_qs(links["log"]))
    assert not log.error and not log.exception and "kind=quota" in links["log"]
    lab = open_page("lab", **dict(parse_qsl(links["lab"])))
    assert not lab.exception and labelled(lab.selectbox, "Chain").value == "default"


def test_a_model_that_is_called_by_name_has_no_replay(open_page, serve_provider):
    settings = chain_settings(serve_provider(Fail("server")), retry={"max_attempts": 1})
    with Atlas(settings) as atlas, suppress(errors.ProviderError):
        atlas.text("a/model", "Hello")
    (incident,) = eventually(Alerts(open_page.engine.db).open_incidents)
    links = open_page("alerts", incident=incident.id).get("page_link")
    assert [each.proto.page for each in links if each.proto.page != "alerts"] == ["log"]


def test_an_incident_s_page_and_summary_keep_foreign_text_as_text(open_page, serve_provider):
    user = "<img src=x> | [a](http://e.example) @here"
    a = serve_provider(Fail("server"))
    settings = chain_settings(a, retry={"max_attempts": 1})
    settings = settings.model_copy(
        update={"agents": {"helper": AgentSettings(instructions="Private")}}
    )
    open_page("alerts", settings)
    with Atlas() as atlas, suppress(errors.ProviderError):
        atlas.text("default", "Hello", user=user)
    (incident,) = eventually(Alerts(open_page.engine.db).open_incidents)

    app = open_page("alerts", incident=incident.id)
    assert [each.value for each in app.metric][:2] == ["1 failed", "0 saved"]
    assert "1 user: &lt;img src=x&gt;" in words(app) and "<img" not in words(app)
    summary = app.code[0].value
    assert summary.startswith("# All models of chain default are failing\n")
    assert "- 1 of 1 request failed (100%)" in summary and "test saved revision" in summary
    assert not re.search(r"<img|\(http://e|@here|Private", summary)


def test_a_change_made_in_response_is_not_listed_as_a_cause(open_page, serve_provider):
    backup = serve_provider("Hi", Fail("quota"))
    settings = chain_settings(serve_provider(Fail("quota")), backup)
    open_page("alerts", settings)
    with Atlas() as atlas:
        atlas.text("default", "Hello")
        (incident,) = eventually(Alerts(open_page.engine.db).open_incidents)
        save_settings(settings.edited({("retry", "max_attempts"): 2}))
        with pytest.raises(errors.ProviderError):
            atlas.text("default", "Hello")
    summary = open_page("alerts", incident=incident.id).code[0].value
    before, _, timeline = summary.partition("## Timeline")
    assert "1 of 2 requests failed" in before
    assert before.count("added provider “a”") == 1 and "base_url" not in before
    assert "max_attempts" in timeline and "max_attempts" not in before
    assert "The cost is unknown: 1 attempt had no price." in before and "$0.00" not in before


def test_a_link_to_no_incident_says_so(open_page):
    assert "There is no such incident" in words(open_page("alerts", incident="0" * 16))


def add(app, address, name="", button="Add"):
    labelled(app.text_input, "URL").set_value(address)
    labelled(app.text_input, "Name").set_value(name)
    return click(app, button)


def test_a_typed_address_is_tested_stored_encrypted_and_told_of_incidents(
    open_page, outage, webhook, home
):
    typed, db = webhook.address.replace("json", "http"), open_page.engine.db
    app = add(open_page("alerts", tab="Delivery"), typed, button="Test this URL")
    assert "The test was delivered" in words(app) and StoredDestinations(db).load() == []

    for _ in range(2):
        app = add(open_page("alerts", tab="Delivery"), typed, "Ops hook")
    assert [each[:2] for each in StoredDestinations(db).load()] == [("Ops hook", webhook.address)]
    assert "Ops hook" in words(app) and labelled(app.text_input, "URL").value == ""
    assert not any(SECRET_PATH.encode() in file.read_bytes() for file in home.glob("atlas.db*"))
    webhook.wait_for(outage.title)

    assert ProviderKeys(db).forget_all(author="ana") == 1
    assert StoredDestinations(db).load() == []


@pytest.mark.parametrize(
    ("path", "name", "cause"),
    [
        ("/stored", "Other", "already the destination Ours"),
        ("/new", "Ours", "There is a destination named Ours"),
        ("/given", "Other", "already in ATLAS_ALERT_URL"),
        ("/new", "ATLAS_ALERT_URL", "the name of a variable"),
        ("/new", "json://127.0.0.1/new", "not the URL"),
    ],
)
def test_a_destination_that_clashes_is_refused_and_what_was_typed_stays(
    open_page, webhook, monkeypatch, path, name, cause
):
    root, stored = f"json://127.0.0.1:{webhook.port}", StoredDestinations(open_page.engine.db)
    monkeypatch.setenv("ATLAS_ALERT_URL", f"{root}/given")
    stored.add("Ours", f"{root}/stored", author="ana")
    app = add(open_page("alerts", tab="Delivery"), root + path, name)
    assert cause in words(app) and labelled(app.text_input, "Name").value == name
    assert len(stored.load()) == 1


def test_a_removal_spares_a_new_destination_of_the_same_name(database, webhook):
    stored = StoredDestinations(database)
    stored.add("Ours", webhook.address, author="ana")
    (old,) = stored.load()
    assert stored.remove("Ours", added=old.added, author="ana")
    stored.add("Ours", webhook.address, author="bo")
    assert not stored.remove("Ours", added=old.added, author="ana")
    assert len(stored.load()) == 1


def test_a_failed_delivery_is_shown(open_page, outage, webhook, monkeypatch):
    webhook.status = 500
    monkeypatch.setenv("ATLAS_ALERT_URL", webhook.address)
    deliveries = Deliveries(open_page.engine.db)
    eventually(lambda: any(each.error for each in deliveries.of([outage.id]).values()))
    shown = words(open_page("alerts"))
    assert "Delivery to ATLAS_ALERT_URL failed" in shown and "HTTP 500" in shown


def test_the_test_button_says_whether_it_arrived(open_page, webhook, monkeypatch):
    assert "None yet" in words(open_page("alerts", tab="Delivery"))
    monkeypatch.setenv("ATLAS_ALERT_URL", webhook.address)
    app = open_page("alerts", tab="Delivery")
    assert "The test was delivered" in words(click(app, "Send a test"))
    assert webhook.titled("A test notice from Atlas")
    webhook.status = 404
    assert "HTTP 404" in words(click(open_page("alerts", tab="Delivery"), "Send a test"))


def test_a_rule_is_turned_off_and_a_threshold_changed(open_page):
    app = open_page("alerts", tab="Rules")
    next(each for each in app.toggle if "Agents loop" in each.label).set_value(False)
    next(each for each in app.number_input if each.key.endswith("error_rate")).set_value(20.0)
    click(app.run(), "Save")
    saved = open_page.engine.settings.alerts
    assert (saved.off, saved.error_rate) == (["loops"], 0.2)


def test_an_address_typed_in_place_of_its_variable_is_refused(open_page, webhook):
    app = open_page("alerts", tab="Delivery")
    labelled(app.text_input, "Variables that hold URLs").set_value(webhook.address).run()
    assert "must be the name of an environment variable" in words(app)
