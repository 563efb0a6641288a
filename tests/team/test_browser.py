"""Signing in through a real OpenID provider in Chromium, on two replicas behind nginx."""

import pytest
from playwright.sync_api import expect

from atlas_core.records.log_filter import LogFilter
from atlas_core.store import audit
from atlas_core.store.log.rows import newest
from atlas_core.ui.frame import PAGES
from tests.support.app import eventually
from tests.support.browser import chromium, find_chromium, new_page, settle
from tests.support.provider import chain_settings
from tests.team.servers import ADMIN, trusting

FOR_USERS = {"chat", "budgets", "spend"}
FOR_OPERATORS = FOR_USERS | {"health", "log", "alerts", "lab"}
FOR_ADMINS = FOR_OPERATORS | {"providers", "chains", "agents", "gateway", "access"}
EXAMPLES = {"Group": "on-call", "E-mail domain": "example.com"}


def main(page):
    return page.get_by_test_id("stMainBlockContainer")


def heading(page, name):
    return page.get_by_role("heading", name=name, level=1)


def status(page, address):
    """Fetched by the page, and so with its cookies."""
    return page.evaluate("address => fetch(address).then(reply => reply.status)", address)


def sign_in(browser, url, subject):
    page = new_page(browser)
    page.goto(url)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name=subject, exact=True).first.click()
    return page


def try_pages(page, url, allowed, refusal, names=FOR_ADMINS):
    for name in sorted(names):
        page.goto(url if name == "chat" else f"{url}/{name}")
        if name in allowed:
            expect(heading(page, name.capitalize())).to_be_visible()
            expect(main(page)).not_to_contain_text("This needs the")
        else:
            expect(main(page)).to_contain_text(refusal)
            settle(page)
            assert page.get_by_role("heading", level=1).count() == 0, name


def give(page, kind, name, role):
    page.get_by_role("radio", name=kind).click()
    page.get_by_placeholder(EXAMPLES[kind], exact=True).fill(name)
    settle(page)
    page.get_by_test_id("stRadio").get_by_text(role, exact=True).click()
    page.get_by_role("button", name="Give the role").click()
    expect(main(page).get_by_text(f"{kind} · by {ADMIN}")).to_be_visible()


@pytest.fixture
def team(serve_team, serve_provider):
    return serve_team(chain_settings(serve_provider("The answer is private.")))


@pytest.fixture
def browser(team, programs):
    with chromium(find_chromium(programs), trusting(team.certificate)) as browser:
        yield browser


# Some forty page loads, on a machine that may be busy.
@pytest.mark.timeout(900)
def test_each_role_gets_its_pages_and_no_other(team, browser):
    assert {entry.name for entry in PAGES} == FOR_ADMINS
    url = team.url

    # No script has run in either replica yet.
    nobody = new_page(browser)
    try_pages(nobody, url, set(), "Sign in to Atlas", ["providers"])

    admin = sign_in(browser, f"{url}/access", "admin")
    expect(heading(admin, "Access")).to_be_visible()
    give(admin, "E-mail domain", "example.com", "User")
    give(admin, "Group", "sre", "Operator")
    assert {c["name"]: c["secure"] for c in admin.context.cookies()}["_streamlit_user"]
    try_pages(admin, url, FOR_ADMINS, None)

    # The address is the admin's, and in the domain, but the provider does not vouch for it.
    unverified = sign_in(browser, url, "unverified")
    expect(main(unverified)).to_contain_text("id:unverified")
    try_pages(unverified, url, set(), "You have no role yet", ["access"])
    unverified.get_by_role("button", name="Sign out").click()
    eventually(lambda: "_streamlit_user" not in {c["name"] for c in unverified.context.cookies()})
    unverified.close()

    user = sign_in(browser, url, "user")
    user.get_by_placeholder("Send a message").fill("A private question")
    user.keyboard.press("Enter")
    expect(main(user)).to_contain_text("The answer is private.")
    conversation = user.url
    rows = eventually(lambda: newest(team.db, LogFilter(types=("call",))))
    assert [row.user for row in rows] == ["user@example.com"]
    try_pages(user, url, FOR_USERS, "role. Ask an admin")
    admin.goto(conversation)
    expect(admin.get_by_text("You have no conversation at that URL")).to_be_visible()
    assert "private" not in admin.inner_text("body")

    operator = sign_in(browser, url, "operator")
    expect(heading(operator, "Chat")).to_be_visible()
    try_pages(operator, url, FOR_OPERATORS, "This needs the admin role")
    operator.goto(f"{url}/log")
    export = url + operator.locator('a[href*="/exports/"]').first.get_attribute("href")
    for address in (export, "/_stcore/metrics"):
        assert [status(page, address) for page in (nobody, user, operator)] == [403, 403, 200]
    assert [status(page, "/media/x.png") for page in (nobody, user)] == [403, 403]
    nobody.context.add_cookies([{"name": "_streamlit_user", "value": "made-up", "url": url}])
    assert [status(nobody, path) for path in (export, "/_stcore/upload_file/a/b")] == [403, 403]

    # The operator's session stays open meanwhile.
    admin.goto(f"{url}/access")
    admin.get_by_role("button", name="Remove sre").click()
    eventually(lambda: status(operator, export) == 403)
    assert status(admin, export) == 403
    operator.get_by_role("link", name="Health").click()
    expect(main(operator)).to_contain_text("You have no role yet")
    changes = [entry.action for entry in audit.entries(team.db) if entry.author == ADMIN]
    assert changes == ["role.remove", "role.grant", "role.grant"]
    assert not any("Traceback" in replica.output for replica in team.replicas)
