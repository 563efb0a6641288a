"""What only a browser shows: double clicks, two tabs, the keyboard and a phone's width."""

import time
from contextlib import suppress

from playwright.sync_api import expect

from atlas_core import Atlas, errors
from atlas_core.providers.scripted import Fail
from atlas_core.store import audit
from atlas_core.store.destinations import StoredDestinations
from tests.support.browser import new_page, settle
from tests.support.provider import chain_settings
from tests.support.webhook import SECRET_PATH

DOWN = "All models of chain default are failing"


def click_twice(page, button):
    """At one spot, 300 ms apart, whatever has come there meanwhile."""
    settle(page)
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        time.sleep(0.3)


def test_a_destination_is_added_hears_of_an_incident_and_is_removed(
    serve_atlas, serve_provider, browser, webhook
):
    names = [f"a-model-with-a-very-long-name-{'x' * 40}-{number}" for number in range(20)]
    a = serve_provider(Fail("overloaded"), models=names)
    chains = {"default": {"models": [f"a/{name}" for name in names]}}
    server = serve_atlas(chain_settings(a, chains=chains, retry={"max_attempts": 1}))
    page, phone = new_page(browser), new_page(browser, viewport={"width": 390, "height": 800})

    page.goto(f"{server.url}/alerts?tab=Delivery")
    address = page.get_by_role("textbox", name="URL", exact=True)
    address.press_sequentially(webhook.address.replace("json", "http"))
    page.get_by_role("button", name="Test this URL").click()
    expect(page.get_by_text("The test was delivered")).to_be_visible()
    click_twice(page, page.get_by_test_id("stBaseButton-primaryFormSubmit"))
    expect(page.get_by_text("stored encrypted")).to_have_count(1)
    expect(address).to_have_value("")
    expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)

    with Atlas() as atlas:
        with suppress(errors.AllModelsFailedError):
            atlas.text("default", "Hello", user="ana")
        message = webhook.wait_for(DOWN)["message"]
        assert "The same goes for 19 more models." in message
        phone.goto(message.partition("Incident: ")[2].split()[0])
        expect(phone.get_by_text("1 user: ana (1).").first).to_be_visible()
        assert phone.get_by_test_id("stMain").evaluate("e => e.scrollWidth <= e.clientWidth")

        page.get_by_role("tab", name="Incidents").click()
        page.get_by_role("link", name="Open the incident").press("Enter")
        expect(page.get_by_role("heading", name=DOWN)).to_be_visible()
        click_twice(phone, phone.get_by_role("button", name="Acknowledge"))
        expect(page.get_by_role("button", name="Acknowledge")).to_be_disabled()
        page.get_by_role("link", name="All incidents").press("Enter")

        page.get_by_role("tab", name="Delivery").click()
        page.get_by_role("button", name="Remove").press("Enter")
        dialog = page.get_by_role("dialog")
        expect(dialog).to_contain_text("It will get no notice of the end of 1 open incident.")
        dialog.get_by_role("button", name="Remove it").press("Enter")
        expect(page.get_by_text("None yet.")).to_be_visible()

        assert StoredDestinations(atlas.engine.db).load() == []
        trail = [entry.action for entry in audit.entries(atlas.engine.db, limit=4)][::-1]
    assert trail[1:] == ["alert_destination.add", "alert.acknowledge", "alert_destination.remove"]
    assert SECRET_PATH not in page.content() + server.output
