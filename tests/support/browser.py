"""A real browser: the machine's Chromium, driven by Playwright."""

from contextlib import contextmanager

import pytest

_PATIENCE_MS = 90_000
_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--no-proxy-server",
    # No name but this machine's resolves, so that no test can reach another.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium(executable, *flags):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=[*_FLAGS, *flags])
        try:
            yield browser
        finally:
            browser.close()


def find_chromium(programs):
    return programs.find(
        "chromium", "chromium-browser", "google-chrome", variable="ATLAS_TEST_CHROMIUM"
    )


def new_page(browser, **options):
    """A page with a session of its own. `options` are those of Playwright's new_context."""
    defaults = {"viewport": {"width": 1366, "height": 900}, "timezone_id": "UTC", "locale": "en-US"}
    context = browser.new_context(**defaults | options)
    context.set_default_timeout(_PATIENCE_MS)
    return context.new_page()


def settle(page):
    """Wait until the page's script has run and its elements are drawn."""
    page.wait_for_selector('[data-testid="stApp"][data-test-script-state="notRunning"]')
    page.locator('[data-testid="stSkeleton"]:visible').first.wait_for(state="detached")


def go_to(page, title):
    """Open a page from the navigation, in the same session."""
    page.get_by_test_id("stSidebarNavLink").filter(has_text=title).click()
    page.wait_for_function("title => document.title === title", arg=f"{title} · Atlas")
    settle(page)


def double_click(target, gap_ms=300):
    """Two clicks at one place on the screen, whatever has moved there between them."""
    target.hover()
    mouse = target.page.mouse
    for _ in range(2):
        mouse.down()
        mouse.up()
        target.page.wait_for_timeout(gap_ms)


def send(page, text):
    box = page.get_by_placeholder("Send a message")
    box.fill(text)
    box.press("Enter")


# Not for the session: Playwright keeps an event loop running, which async tests cannot share.
@pytest.fixture
def browser(programs):
    with chromium(find_chromium(programs)) as browser:
        yield browser


@pytest.fixture
def page(browser):
    return new_page(browser)
