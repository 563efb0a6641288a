from contextlib import suppress
from urllib.parse import parse_qs, parse_qsl, urlsplit

import pytest

from atlas_core import Atlas, errors
from atlas_core.providers.scripted import Fail
from atlas_core.store import audit
from atlas_core.store.alerts import Alerts
from atlas_core.store.deliveries import Deliveries
from tests.support.app import eventually
from tests.support.provider import chain_settings
from tests.support.webhook import SECRET_PATH


def words(app):
    assert not app.exception
    kinds = (app.markdown, app.caption, app.subheader, app.warning, app.error, app.success)
    shown = " ".join(each.value for kind in kinds for each in kind).replace("\\", "")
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


def test_an_alert_is_acknowledged_and_silenced_by_someone(open_page, alert):
    app = open_page("alerts")
    assert "The quota at a is spent" in words(app) and "What to check" in words(app)
    assert "Acknowledged by local" in words(click(app, "Acknowledge"))
    app.menu_button[0].click("For 4 hours").run()
    assert "No notices until" in words(app)
    assert "No notices until" not in words(click(app, "End the silence"))
    trail = [entry.action for entry in audit.entries(open_page.engine.db, limit=3)]
    assert trail == ["alert.unsilence", "alert.silence", "alert.acknowledge"]


def test_an_alert_s_links_open_its_rows_and_its_replay(open_page, alert):
    links = {
        each.proto.label: urlsplit(each.proto.url)
        for each in open_page("alerts").get("link_button")
    }
    assert [link.path for link in links.values()] == ["/log", "/lab"]
    log = open_page("log", **parse_qs(links["Log"].query))
    assert not log.error and len(log.dataframe[-1].value) == 1
    lab = open_page("lab", **dict(parse_qsl(links["Replay"].query)))
    assert not lab.exception and "default" in links["Replay"].query


def test_a_failed_delivery_is_shown(open_page, alert, webhook, monkeypatch):
    webhook.status = 500
    monkeypatch.setenv("ATLAS_ALERT_URL", webhook.address)
    deliveries = Deliveries(open_page.engine.db)
    eventually(lambda: any(each.error for each in deliveries.of([alert.id]).values()))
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
    app.text_input[0].set_value(webhook.address).run()
    assert "must be the name of an environment variable" in words(app)
