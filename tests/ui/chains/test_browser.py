"""What only a browser shows of the Chains page."""

import pytest
from playwright.sync_api import expect

from atlas_core import Atlas
from atlas_core.errors import AtlasError
from atlas_core.providers.scripted import Fail
from tests.support.browser import new_page, settle
from tests.support.provider import chain_settings

LONG = [f"accounts/research/models/mixture-17b-128e-instruct-fp8-v{n}" for n in range(20)]


def names(page):
    return page.locator(".tune-model .tune-name")


def test_the_chain_is_edited_by_keyboard_and_double_click_and_follows_an_outage(
    page, serve_atlas, serve_provider
):
    servers = [serve_provider(step) for step in ("A", Fail("server"), "C", "D")]
    tables = {"breaker": {"failure_threshold": 1}, "retry": {"max_attempts": 1}}
    server = serve_atlas(chain_settings(*servers, **tables))
    page.goto(f"{server.url}/chains")
    expect(page.get_by_text("Half-open")).to_be_visible()
    settle(page)

    # The second click comes once the next model's button has taken the place of the first.
    page.get_by_role("button", name="Remove a/model").click()
    expect(names(page)).to_have_text(["b/model", "c/model", "d/model"])
    settle(page)
    page.get_by_role("button", name="Remove b/model").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    later = page.get_by_role("button", name="Move b/model later")
    later.press("Enter")
    expect(names(page)).to_have_text(["c/model", "b/model", "d/model"])
    expect(later).to_be_focused()
    settle(page)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Move b/model earlier")).to_be_focused()
    page.get_by_role("slider", name="Max attempts").press("ArrowRight")
    expect(page.get_by_role("region", name="Everything down")).to_contain_text("Draft")
    expect(page.get_by_title("Wait, from").first).to_be_visible()

    with Atlas() as atlas, pytest.raises(AtlasError):
        atlas.text("b/model", "Hi")
    expect(page.locator(".tune-figures").last).to_contain_text("Breaker open")


def test_twenty_long_names_fit_a_phone(browser, serve_atlas, serve_provider):
    chains = {"default": {"models": [f"a/{name}" for name in LONG]}}
    server = serve_atlas(chain_settings(serve_provider("A", models=LONG), chains=chains))
    page = new_page(browser, viewport={"width": 390, "height": 800})
    page.goto(f"{server.url}/chains")
    expect(page.get_by_text("Half-open")).to_be_attached()
    expect(names(page)).to_have_count(20)
    edges = page.locator(".tune *").evaluate_all(
        "all => all.map(e => e.getBoundingClientRect().right)"
    )
    assert max(edges) <= 390
