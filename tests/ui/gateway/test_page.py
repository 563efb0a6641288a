import httpx
from playwright.sync_api import expect

from atlas_core.store.gateway_keys import GatewayKeys
from tests.support.app import eventually, run_atlas
from tests.support.browser import double_click, new_page, settle


def test_a_key_is_made_by_a_double_click_shown_used_and_revoked_on_a_phone(serve_atlas, browser):
    server, page = serve_atlas(), new_page(browser, viewport={"width": 390, "height": 844})
    page.goto(f"{server.url}/gateway")
    expect(page.get_by_text("No key yet")).to_be_visible()
    settle(page)

    page.get_by_role("button", name="Create a key").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("button", name="Create")).to_be_visible()
    settle(page)
    dialog.get_by_label("Name").fill("shop")
    dialog.get_by_role("combobox", name="Let it run agents").click()
    page.get_by_role("option", name="assistant").click()
    dialog.get_by_label("Name").click()
    dialog.get_by_label("Budget in tokens").fill("0")
    double_click(dialog.get_by_role("button", name="Create"))
    panel = page.locator(".st-key-new-keys")
    expect(panel).to_contain_text("cannot be shown again")
    expect(panel).to_contain_text("Budget “key shop” is too small")
    panel.get_by_role("tab", name="OpenAI").click()
    expect(panel.get_by_role("tabpanel")).to_contain_text(f'base_url="{server.url}/v1"')
    expect(panel.get_by_role("tabpanel")).to_contain_text('model="agent/assistant"')
    key = panel.locator("code").first.inner_text()

    def status():
        hello = {"model": "agent/assistant", "messages": [{"role": "user", "content": "Hello"}]}
        headers = {"authorization": f"Bearer {key}"}
        url = f"{server.url}/v1/chat/completions"
        return httpx.post(url, json=hello, headers=headers, timeout=60).status_code

    assert status() == 429
    page.get_by_role("button", name="Hide shop").click()
    expect(panel).to_be_hidden()
    page.get_by_role("button", name="Revoke key shop").click()
    expect(dialog).to_contain_text(f"key shop (…{key[-4:]})")
    assert key not in page.content()
    double_click(dialog.get_by_role("button", name="Revoke"))
    eventually(lambda: status() == 401)


def test_a_key_gets_limits_an_expiry_and_an_existing_secret(serve_atlas, page):
    server, secret = serve_atlas(), "sk-u7Kq2_Zr9LmX4vTb1NcW8e"
    page.goto(f"{server.url}/gateway")
    page.get_by_role("button", name="Create a key").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("button", name="Create")).to_be_visible()
    settle(page)
    fields = {"Name": "old", "Requests a minute": "1", "Expires in days": "90"}
    for label, value in fields.items():
        dialog.get_by_label(label).fill(value)
    dialog.locator("input[type=password]").fill("sk-1234")
    dialog.get_by_role("button", name="Create").click()
    expect(dialog.get_by_text("too easy to guess")).to_be_visible()
    dialog.locator("input[type=password]").fill(secret)
    dialog.get_by_role("button", name="Create").click()
    expect(page.get_by_text("Key old is created.")).to_be_visible()
    expect(page.get_by_text("1 rpm")).to_be_visible()

    hello = {"model": "default", "messages": [{"role": "user", "content": "Hello"}]}
    with httpx.Client(headers={"x-api-key": secret}, timeout=60) as http:
        answers = [http.post(f"{server.url}/v1/chat/completions", json=hello) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [200, 429]
    assert secret not in page.content()
    eventually(lambda: "never" not in run_atlas("keys", "list").stdout)
    page.reload()
    expect(page.get_by_text("Last used")).to_be_visible()
    moved = httpx.get(f"{server.url}/chat?chat=7", timeout=60)
    assert (moved.status_code, moved.headers["location"]) == (307, "/?chat=7")


def test_a_key_s_terms_say_that_it_expired_and_that_other_budgets_may_apply(open_page):
    GatewayKeys(open_page.engine.db).create("old", lifetime=1e-6, author="test")
    terms = str([each.proto.body for each in open_page("gateway").get("html")])
    assert "No budget of its own" in terms
    assert "· Expired " in terms and "Valid until" not in terms
