from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from atlas_core import Atlas, errors
from atlas_core.access import Role, Viewer
from atlas_core.budgets.caps import Cap
from atlas_core.providers.scripted import Say
from atlas_core.store.meters import MeterStore, ReservationLease
from atlas_core.ui import session
from tests.support.browser import settle
from tests.support.budgets import PRICES, costing, daily
from tests.support.provider import chain_settings

BUDGETS = {
    "personal": daily(per="user", usd=1.0),
    "company": daily(usd=50.0),
    "bo alone": daily(per="user", only=["bo"], tokens=9000),
    "runs": {"per": "run", "tokens": 350},
}


@pytest.fixture
def used(serve_provider):
    """Settings under which ana has spent $0.30 and bo $0.90."""
    settings = chain_settings(serve_provider(costing(300)), model=PRICES, budgets=BUDGETS)
    with Atlas(settings) as atlas:
        for user in ("ana", "bo", "bo", "bo"):
            atlas.text("default", "Hi", user=user, max_output_tokens=300)
    return settings


def look_as(monkeypatch, name, role):
    monkeypatch.setattr(session, "_identify", lambda: lambda: Viewer(name, role))


def figures(app):
    assert not app.exception and not app.error
    return [(metric.label, metric.value.replace("\\", "")) for metric in app.metric]


def test_with_nothing_yet_the_page_says_what_to_do(open_page):
    app = open_page("budgets")
    assert [title.value for title in app.subheader] == ["No budgets yet"]


def test_an_operator_sees_everything_and_edits_nothing(open_page, used, monkeypatch):
    look_as(monkeypatch, "olga", Role.OPERATOR)
    app = open_page("budgets", used)
    assert [title.value for title in app.subheader] == list(BUDGETS)
    assert {("Left", "$0.10"), ("Left", "$48.80")} <= set(figures(app))
    assert list(app.dataframe[0].value["State"]) == ["Running low", "Within budget"]
    assert len(app.dataframe[1].value["Request id"]) == 4
    assert not app.button
    assert ("Left", "$0.70") in figures(app.selectbox[0].set_value("ana").run())


def test_a_card_says_what_dead_processes_were_charged(open_page, used):
    db, now = open_page.engine.db, open_page.engine.clock.now
    store = MeterStore(db)
    with store.locked(now) as meters:
        key = Cap("company", used.budgets["company"], "").meter(now(), sandbox=False)
        meters.get(key)
        meters.hold("lost", [key], 2_000_000_000, 500)
        meters.expire(ReservationLease(store.owner, now()))
    app = open_page("budgets", used)
    assert {("Left", "$46.80")} <= set(figures(app))
    captions = [caption.value.replace("\\", "") for caption in app.caption]
    assert sum("Includes $2.00 and 500 tokens for 1 call" in text for text in captions) == 1


def test_a_user_sees_only_their_own(open_page, used, monkeypatch):
    look_as(monkeypatch, "ana", Role.USER)
    app = open_page("budgets", used)
    assert [title.value for title in app.subheader] == ["personal"]
    assert figures(app) == [("Left", "$0.70")]
    assert not app.button and not app.selectbox


@pytest.mark.parametrize(
    ("role", "bars"),
    [
        (Role.USER, ["Budget personal: **$0.70 left**"]),
        (Role.OPERATOR, ["Budget personal: **$0.70 left**", "Budget company: **$48.80 left**"]),
    ],
)
def test_the_chat_shows_what_the_viewer_has_left(open_page, used, monkeypatch, role, bars):
    look_as(monkeypatch, "ana", role)
    app = open_page("chat", used)
    assert [bar.proto.text.replace("\\", "").strip() for bar in app.get("progress")] == bars


def test_unpriced_use_never_reads_as_zero(open_page, serve_provider):
    settings = chain_settings(serve_provider(costing(300)))
    with Atlas(settings) as atlas:
        atlas.text("default", "Hi")
    app = open_page("budgets", settings.edited({("budgets", "cap"): daily(usd=1.0)}))
    assert "Used: unpriced of" in app.get("progress")[0].proto.text.replace("\\", "")
    assert "a/model is unpriced" in app.warning[0].value


def test_an_admin_adds_spends_renames_and_deletes_a_budget(serve_atlas, serve_provider, page):
    server = serve_atlas(chain_settings(serve_provider(costing(300)), model=PRICES))
    dialog = page.get_by_role("dialog")

    def fill(label, value):
        dialog.get_by_label(label, exact=True).fill(value)
        page.keyboard.press("Enter")
        settle(page)

    def finish(shown, button):
        expect(dialog.locator("table")).to_contain_text(shown)
        dialog.get_by_role("button", name=button, exact=True).click()
        expect(dialog).to_have_count(0)

    page.goto(f"{server.url}/budgets")
    page.get_by_role("button", name="New budget").click()
    fill("Name", "daily")
    fill("Dollars", "0.5")
    finish("budgets.daily.usd", "Save")
    expect(page.get_by_text("$0.50 a day for each user")).to_be_visible()

    with Atlas() as atlas, pytest.raises(errors.BudgetExceededError):
        for _ in range(3):
            atlas.text("default", "Hi", user="ana", max_output_tokens=300)
    page.reload()
    expect(page.get_by_text("Calls that do not fit are refused.")).to_be_visible()

    page.get_by_role("button", name="Edit").click()
    fill("Name", "roomy")
    fill("Dollars", "2")
    expect(dialog.locator("ins", has_text="2.0")).to_be_visible()
    finish("budgets.roomy.usd", "Save")
    expect(page.get_by_text("Used: $0.30 of $2.00")).to_be_visible()

    page.get_by_role("button", name="Edit").click()
    dialog.get_by_role("button", name="Delete").click()
    dialog.get_by_role("button", name="Delete budget").click()
    expect(page.get_by_text("No budgets yet")).to_be_visible()


def test_waits_estimates_and_an_early_refusal_are_explained(serve_atlas, serve_provider, page):
    provider = serve_provider(Say("Fine.", usage=None, delay=0.5))
    prices = {"input_price": 3.0, "output_price": 15.0}
    server = serve_atlas(chain_settings(provider, model=prices, budgets={"cap": daily(usd=0.3)}))
    with Atlas() as atlas, ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: atlas.text("default", "Hi"), range(3)))
        with pytest.raises(errors.BudgetExceededError):
            atlas.text("default", "Hi", max_output_tokens=19_900)

    page.goto(f"{server.url}/budgets")
    for words in (
        "had to wait for calls in flight",
        "A lower max_output_tokens or a higher cap",
        "What is left is less than the $0.30 that a refused call may need",
        "Used: about $0.0",
        "for requests whose usage never arrived",
    ):
        expect(page.get_by_text(words)).to_be_visible()

    slowest = max(replies, key=lambda reply: reply.duration)
    page.goto(f"{server.url}/log?request={slowest.request_id}")
    steps = page.locator(".atlas-steps")
    expect(steps).to_contain_text("Waited for budget")
    expect(steps).to_contain_text("A lower max_output_tokens or a higher cap")
    expect(page.locator(".atlas-facts")).to_contain_text("about $0.00")
