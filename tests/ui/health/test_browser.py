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
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}


def row(page, model):
    return page.locator(".atlas-model").filter(has_text=model)


def details(page, model):
    """Opens the model's drawer by keyboard."""
    page.get_by_role("button", name=f"Details of {model}").press("Enter")
    drawer = page.get_by_role("dialog")
    expect(drawer.get_by_label("Reason")).to_be_visible()
    return drawer


def test_an_outage_is_seen_reported_drained_traced_and_resolved(
    serve_atlas, serve_provider, browser, webhook
):
    a, b = serve_provider("Hi"), serve_provider("Hi")
    settings = chain_settings(a, b, retry={"max_attempts": 1})
    server = serve_atlas(settings, env={"ATLAS_ALERT_URL": webhook.address})
    page = new_page(browser, viewport={"width": 1366, "height": 1600})
    page.goto(f"{server.url}/health")
    first, backup = row(page, "a/model"), row(page, "b/model")
    dialog = page.get_by_role("dialog")
    expect(first).to_contain_text("Unknown")

    with Atlas() as atlas:
        atlas.text("default", "Hello")
        expect(first).to_contain_text("Healthy")
        page.get_by_role("button", name="Drill").click()
        expect(dialog.get_by_role("radio", name="b/model")).to_be_checked()
        dialog.get_by_role("button", name="Run the drill").dblclick(delay=100)
        expect(dialog).to_contain_text("b/model answered in")
        expect(backup).to_contain_text("Healthy")
        assert b.count == 1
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
        assert f"{server.url}/log?since=" in webhook.wait_for(DOWN)["message"]
        expect(page.get_by_role("link", name="1 incident open")).to_be_visible()

        expect(details(page, "a/model")).to_contain_text("5 calls in a row failed")
        expect(dialog).to_contain_text("It leaves no model for chain default")
        dialog.get_by_label("Reason").fill("Their status page is red")
        dialog.get_by_label("Reason").press("Enter")
        expect(first).to_contain_text("Drained")
        expect(first).to_contain_text("Their status page is red")

        page.get_by_label("Request id").fill(failure.value.request_id)
        page.get_by_role("button", name="Open its timeline").click()
        timeline = page.get_by_role("group", name="Request", exact=True)
        expect(timeline).to_contain_text("No capacity left")
        expect(timeline).to_contain_text("Attempt 2 on b/model")

        page.goto(f"{server.url}/health")
        a.script("Hi")
        b.script("Hi")
        details(page, "a/model").get_by_role("button", name="Close breaker").click()
        expect(dialog).to_be_hidden()
        details(page, "b/model").get_by_role("button", name="Probe").click()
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
    expect(row(page, "a/model")).to_contain_text("Healthy")
    expect(page.get_by_text("Sandbox traffic only")).to_be_hidden()


OVERLAPS = """rows => rows.flatMap(row => {
    const cells = row.querySelectorAll(".atlas-state, .atlas-name, .atlas-note, .atlas-figure");
    const boxes = [...cells].map(each => each.getBoundingClientRect()).filter(box => box.width);
    const meet = (a, b) => a.left + 1 < b.right && b.left + 1 < a.right
        && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
    const bad = (a, n) => a.right > innerWidth || boxes.slice(0, n).some(b => meet(a, b));
    return boxes.some(bad) ? [row.innerText] : [];
})"""


def test_twenty_long_names_fit_a_laptop_s_first_screen_and_a_phone_s_width(
    serve_atlas, serve_provider, browser
):
    ids = [f"accounts/platform/models/llama-v3p1-405b-instruct-long-context-{n}" for n in range(20)]
    provider = serve_provider(
        lambda r: Fail("model_not_found") if r.model == ids[7] else "Hi", models=ids
    )
    models = [f"a/{each}" for each in ids]
    server = serve_atlas(chain_settings(provider, chains={"default": {"models": models}}))
    with Atlas() as atlas:
        for model in models:
            with suppress(errors.ProviderError):
                atlas.text(model, "Hello")
    page = new_page(browser, viewport=LAPTOP)
    page.goto(f"{server.url}/health")
    rows = row(page, "a/accounts")
    expect(rows).to_have_count(20)
    expect(rows.first).to_contain_text(models[7])
    for part in (page.locator(".atlas-verdict"), rows.last):
        expect(part).to_be_in_viewport(ratio=1)
    expect(page.locator(".atlas-member")).to_have_count(20)
    for size in (LAPTOP, PHONE):
        page.set_viewport_size(size)
        eventually(lambda: not page.locator(".atlas-model, .atlas-member").evaluate_all(OVERLAPS))
