"""An image in a provider's, a model's or a user's text is never fetched, on any page."""

import re

import pytest
from playwright.sync_api import expect

from atlas_core import Atlas, errors
from atlas_core.providers.scripted import Call, Fail
from atlas_core.store.alerts import Alerts
from tests.support.app import eventually
from tests.support.browser import new_page, settle
from tests.support.provider import chain_settings
from tests.support.services import configure, operate


def test_every_page_shows_such_an_image_as_text(serve_provider, serve_atlas, browser):
    address = f"{serve_provider('Unused').base_url}/counted"
    bait = f"![x]({address}) <img src={address}>"
    a = serve_provider(Call(bait, {"text": bait}), "Done.", Fail("auth", message=bait))
    a.listing = Fail("server", message=bait)
    settings = chain_settings(
        a,
        agents={"sums": {"tools": ["calculator"]}},
        budgets={"daily": {"per": "user", "period": "day", "tokens": 100_000}},
    )
    server = serve_atlas(settings)
    with Atlas() as atlas:
        run = atlas.agent("sums").run("Hello", user=bait)
        with pytest.raises(errors.AuthenticationError) as failure:
            atlas.text("default", "Hello", user=bait)
        operate(atlas.engine, bait).drain("a/model", reason=bait, seconds=600)
        noted = settings.edited({("retry", "max_attempts"): 2})
        configure(atlas.engine, bait).save(noted, base=None, note=bait)
        alerts = Alerts(atlas.engine.db)
        incident = eventually(alerts.open_incidents)[0]
        eventually(lambda: any(alert.rule == "chain_down" for alert in alerts.firing()))
        alerts.acknowledge(incident.id, author=bait, now=atlas.engine.clock.now())

    # The content security policy would hide a page's mistake.
    page = new_page(browser, bypass_csp=True, viewport={"width": 1366, "height": 3000})
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    timelines = (f"log?request={each.request_id}" for each in (run, failure.value))
    paths = (
        "health",
        "log",
        *timelines,
        "alerts",
        f"alerts?incident={incident.id}",
        "budgets",
        "spend?by=By+user",
        "providers",
        "chains?tab=History",
    )
    for path in paths:
        page.goto(f"{server.url}/{path}")
        if path == "providers":
            page.get_by_role("button", name="Test connection").click()
        main = page.get_by_test_id("stMainBlockContainer")
        if path == "budgets":
            expect(main.get_by_role("combobox", name="User")).to_have_value(re.compile(r"!\[x]"))
        else:
            expect(main).to_contain_text("![x](http")
        settle(page)
        expect(page.locator("[src*=counted], [href$='/counted']")).to_have_count(0, timeout=1)
    assert [url for url in requested if url.startswith(address)] == []
