"""An on-call engineer's way through an outage, which this process causes for a server's."""

from contextlib import suppress

import pytest
from playwright.sync_api import expect

from atlas_core import Atlas, errors
from atlas_core.providers.scripted import Fail
from tests.support.app import eventually
from tests.support.browser import new_page
from tests.support.provider import chain_settings

DOWN = "All models of chain default are failing"


def test_an_outage_is_seen_reported_drained_traced_and_resolved(
    serve_atlas, serve_provider, browser, webhook
):
    a, b = serve_provider("Hi"), serve_provider("Hi")
    settings = chain_settings(a, b, retry={"max_attempts": 1})
    server = serve_atlas(settings, env={"ATLAS_ALERT_URL": webhook.address})
    page = new_page(browser, viewport={"width": 1366, "height": 1600})
    page.goto(f"{server.url}/health")
    first, backup = (page.locator(f".st-key-tile-{name}-model") for name in "ab")
    dialog = page.get_by_role("dialog")
    expect(first).to_contain_text("Unknown")

    with Atlas() as atlas:
        atlas.text("default", "Hello")
        expect(first).to_contain_text("Healthy")
        page.get_by_role("button", name="Drill").click()
        dialog.get_by_role("button", name="Run the drill").click()
        expect(dialog).to_contain_text("b/model answered in")
        expect(backup).to_contain_text("A test request was answered")
        dialog.get_by_role("button", name="Close").click()
        expect(dialog).to_be_hidden()

        a.script(Fail("overloaded", message="No capacity left"))
        b.script(Fail("server"))
        with pytest.raises(errors.AllModelsFailedError) as failure:
            atlas.text("default", "Hello")
        for _ in range(4):
            with suppress(errors.AllModelsFailedError):
                atlas.text("default", "Hello")
        expect(first).to_contain_text("Breaker open")
        expect(first).to_contain_text("5 calls in a row failed")
        assert f"{server.url}/log?since=" in webhook.wait_for(DOWN)["message"]
        expect(page.get_by_text("1 alert firing.")).to_be_visible()

        first.get_by_role("button", name="Drain").click()
        dialog.get_by_label("Reason").fill("Their status page is red")
        dialog.get_by_role("button", name="Drain").click()
        expect(first).to_contain_text("Drained by local")
        expect(first).to_contain_text("Their status page is red")

        page.get_by_label("Request id").fill(failure.value.request_id)
        page.get_by_role("button", name="Open its timeline").click()
        timeline = page.get_by_role("group", name="Request", exact=True)
        expect(timeline).to_contain_text("No capacity left")
        expect(timeline).to_contain_text("Attempt 2 on b/model")

        page.goto(f"{server.url}/health")
        a.script("Hi")
        b.script("Hi")
        first.get_by_role("button", name="Close breaker").click()
        expect(first.get_by_role("button", name="Close breaker")).to_be_hidden()
        backup.get_by_role("button", name="Probe").click()
        expect(dialog).to_contain_text("b/model answered in")
        eventually(lambda: not atlas.engine.snapshot.route("default").candidates[0].state.is_open)
        sent = a.count
        assert atlas.text("default", "Hello").model == "b/model"
        assert a.count == sent

    page.goto(f"{server.url}/alerts")
    expect(page.get_by_text("No open incident")).to_be_visible()
    expect(page.get_by_text(DOWN)).to_be_visible()
    webhook.wait_for(f"Resolved: {DOWN}")
    assert [notice["title"] for notice in webhook.notices] == [DOWN, f"Resolved: {DOWN}"]
    assert "Traceback" not in server.output


def test_an_open_page_turns_from_the_sandbox_to_the_first_real_traffic(
    serve_atlas, serve_provider, page
):
    page.goto(f"{serve_atlas().url}/health")
    expect(page.get_by_text("Sandbox traffic only")).to_be_visible()
    with Atlas(chain_settings(serve_provider("Hi"))) as script:
        script.text("default", "Hello")
    expect(page.locator(".st-key-tile-a-model")).to_contain_text("Healthy")
    expect(page.get_by_text("Sandbox traffic only")).to_be_hidden()
