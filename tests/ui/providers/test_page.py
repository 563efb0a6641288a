from decimal import Decimal

import pytest
from playwright.sync_api import expect

from atlas_core import Atlas
from atlas_core.providers.scripted import Fail, Raw
from atlas_core.store.keys import ProviderKeys
from tests.support.app import eventually, save_settings
from tests.support.browser import settle
from tests.support.provider import able_model, chain_settings
from tests.support.widgets import labelled, press, said

KEY = "typed-key-0123456789"


def type_in(app, label, text):
    labelled(app.text_input, label).set_value(text).run()
    return app


def by_address(app, server):
    app.pills[0].set_value("custom").run()
    return type_in(app, "URL", server.base_url)


def answer(target="default"):
    with Atlas() as atlas:
        return atlas.text(target, "Hi")


def test_a_newcomer_goes_from_a_key_to_a_real_answer(page, serve_atlas, serve_provider, home):
    real = serve_provider("Hello from the real model.", models=("embed-small", "talker"))
    server = serve_atlas()
    page.goto(f"{server.url}/providers")
    page.get_by_text("llama.cpp").click()
    for label, text in (("URL", real.base_url), ("API key", KEY)):
        expect(page.get_by_placeholder("If it needs one")).to_be_visible()
        settle(page)
        page.get_by_role("textbox", name=label).fill(text)
        page.keyboard.press("Enter")
    expect(page.locator(".atlas-changes")).to_contain_text(real.base_url)
    page.get_by_role("button", name="Connect", exact=True).click()
    page.get_by_role("link", name="Start a chat").click()
    page.get_by_test_id("stChatInputTextArea").fill("Hello?")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Hello from the real model.")).to_be_visible()
    assert [(request.model, request.key) for request in real.requests] == [("talker", KEY)] * 2
    page.goto(f"{server.url}/providers")
    expect(page.get_by_text("A key is stored")).to_be_visible()
    assert KEY not in page.content()
    assert not any(KEY.encode() in file.read_bytes() for file in home.glob("*") if file.is_file())


def test_a_second_provider_leaves_chain_default_alone(open_page, serve_provider):
    app = open_page("providers", chain_settings(serve_provider("A")), add="1")
    press(by_address(app, serve_provider("B")), "Connect")
    assert open_page.engine.settings.chains["default"].models == ["a/model"]
    assert answer("custom/model").text == "B"


def test_a_rejected_key_is_explained_and_not_saved(open_page, serve_provider):
    server = serve_provider("A")
    server.listing = Fail("auth", message=f"{KEY} is wrong ![x](/pixel)")
    app = press(type_in(by_address(open_page("providers"), server), "API key", KEY), "Connect")
    assert "has no key that works" in said(app.error)
    assert "[redacted] is wrong" in said(app.error)
    assert "![x]" not in app.error[0].value
    assert (open_page.engine.revision, ProviderKeys(open_page.engine.db).load()) == (1, {})


def test_a_server_that_is_down_can_be_saved_anyway(open_page, serve_provider):
    server = serve_provider("A")
    server.listing = Fail("server")
    app = press(by_address(open_page("providers"), server), "Connect")
    assert "Type the id of a model" in said(press(app, "Save anyway").warning)
    press(app.toggle[0].set_value(False).run(), "Save anyway")
    assert "custom" in open_page.engine.settings.providers


def test_a_key_pasted_in_place_of_its_variable_is_refused(open_page, serve_provider):
    app = by_address(open_page("providers"), serve_provider("A"))
    type_in(app, "Variable that holds the key", KEY)
    assert "api_key_env: must be the name of an environment variable" in said(app.error)
    assert KEY not in said(app.error)


def test_a_stored_key_does_not_follow_a_new_address(open_page, serve_provider):
    old, new = serve_provider("old"), serve_provider("new")
    app = open_page("providers", chain_settings(old))
    labelled(app.text_input, "API key").set_value(KEY)
    press(app, "Save key")
    assert (answer().text, old.requests[0].key) == ("old", KEY)
    assert "not sent to a new URL" in said(type_in(app, "URL", new.base_url).warning)
    press(app, "Save")
    assert answer().text == "new"
    assert not new.requests[0].key


def test_the_protocol_and_the_keys_variable_take_effect(open_page, serve_provider, monkeypatch):
    monkeypatch.setenv("LAB_KEY", KEY)
    server = serve_provider("A")
    app = open_page("providers", chain_settings(server))
    labelled(app.selectbox, "Protocol").set_value("anthropic")
    press(type_in(app, "Variable that holds the key", "LAB_KEY"), "Save")
    answer()
    assert (server.requests[0].protocol, server.requests[0].key) == ("anthropic", KEY)


def test_a_price_is_charged_from_the_next_call_on(open_page, serve_provider):
    app = open_page("providers", chain_settings(serve_provider("A", models=("v1.5",))))
    assert answer().cost is None
    labelled(app.selectbox, "Model to price").set_value("v1.5").run()
    labelled(app.number_input, "Input price ($ per million)").set_value(2.0)
    labelled(app.number_input, "Output price ($ per million)").set_value(0.0).run()
    press(app, "Save")
    reply = answer()
    assert reply.cost == Decimal(2) * reply.usage.input_tokens / 1_000_000 > 0


def test_removing_a_provider_takes_its_models_and_its_key(open_page, serve_provider):
    first = serve_provider("A")
    app = open_page("providers", chain_settings(first, serve_provider("B")))
    ProviderKeys(open_page.engine.db).set("a", first.base_url, KEY, author="test")
    press(press(app, "Remove"), "Remove provider")
    assert open_page.engine.settings.chains["default"].models == ["b/model"]
    assert (
        list(open_page.engine.settings.providers),
        ProviderKeys(open_page.engine.db).load(),
    ) == (["b"], {})


@pytest.mark.parametrize(
    ("fault", "words"), [("quota", "spent its quota"), ("auth", "no key that works")]
)
def test_a_lifted_sandbox_fault_leaves_no_breaker_open(open_page, fault, words):
    app = open_page("providers", provider="sandbox")
    labelled(app.segmented_control, "sandbox/primary").set_value(fault).run()
    assert words in said(press(app, "Send").error)
    labelled(app.segmented_control, "sandbox/primary").set_value("ok").run()
    assert open_page.engine.sandbox.faults == {}
    assert not any(
        each.state.is_open for each in open_page.engine.snapshot.route("default").candidates
    )
    assert not press(app, "Send").error


@pytest.mark.parametrize(
    ("ability", "element"),
    [("text", "html"), ("image", "image"), ("speech", "audio"), ("embedding", "code")],
)
def test_each_ability_can_be_tried_and_is_labelled_as_scripted(open_page, ability, element):
    app = open_page("providers", provider="sandbox")
    labelled(app.segmented_control, "What to try").set_value(ability).run()
    assert not app.get(element)
    assert press(app, "Send").get(element)
    assert "Scripted] sandbox/primary" in said(app.caption)


def test_what_a_provider_lacks_is_shown_and_not_offered(open_page, serve_provider):
    app = open_page("providers", chain_settings(serve_provider("A", protocol="anthropic")))
    assert "No image generation" in said(app.markdown)
    assert labelled(app.segmented_control, "What to try").options == ["Text", "Image input"]
    assert "lists 1 model." in said(press(app, "Test connection").success)


def test_bedrock_is_connected_by_its_region(open_page, serve_provider, monkeypatch):
    address = f"http://127.0.0.1:{serve_provider('A').port}"
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIDMADEUP")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up-secret")
    app = open_page("providers", add="1")
    app.pills[0].set_value("bedrock").run()
    assert "Give its region first" in said(press(app, "Connect").warning)

    press(type_in(type_in(app, "URL", address), "Region", "eu-west-1"), "Connect")

    settings = open_page.engine.settings
    assert settings.to_dict()["providers"]["bedrock"] == {
        "region": "eu-west-1",
        "base_url": address,
    }
    assert settings.chains["default"].models == ["bedrock/global.anthropic.claude-sonnet-5-6"]


def test_a_cloud_with_no_credentials_says_so_before_it_is_saved(open_page, serve_provider):
    app = open_page("providers", add="1")
    app.pills[0].set_value("vertex").run()
    type_in(app, "URL", serve_provider("A").base_url)
    press(type_in(app, "Project", "acme"), "Connect")

    assert "No credentials from Google Cloud" in said(app.error)
    assert "vertex" not in open_page.engine.settings.providers


def test_headers_are_edited_as_lines(open_page, serve_provider):
    server = serve_provider("A")
    app = open_page("providers", chain_settings(server))
    labelled(app.text_area, "Headers").set_value("x-team = a=b\n\n x-other=c").run()
    press(app, "Save")

    answer()
    assert [server.requests[0].headers[name] for name in ("x-team", "x-other")] == ["a=b", "c"]


def test_the_doctor_says_its_cost_and_then_what_to_change(page, serve_atlas, serve_provider):
    good, bad = serve_provider(able_model), serve_provider(Fail("quota", message="**No** $1 or $2"))
    prices = {"input_price": 1.0, "output_price": 2.0}
    page.goto(f"{serve_atlas(chain_settings(good, bad, model=prices)).url}/providers")
    page.get_by_role("button", name="Doctor").click()
    expect(page.get_by_text("12 small requests to 2 models, and costs at most $")).to_be_visible()
    assert good.count == 0

    page.get_by_role("button", name="Run checks").click()

    for text in ("Called the tool, and used its result.", "**No** $1 or $2", "Add credit"):
        expect(page.get_by_text(text)).to_be_visible()
    assert (good.count, bad.count) == (6, 1)


def elsewhere(open_page, changes):
    save_settings(open_page.engine.settings.edited(changes))
    open_page.engine.refresh()


def stored_keys(open_page):
    return ProviderKeys(open_page.engine.db).load()


def only_under_v1(step):
    return lambda request: step if request.url.path.startswith("/v1/") else Raw(404, "Not Found")


def needs_key(request):
    return "ready" if request.key == KEY else Fail("auth")


@pytest.mark.parametrize("is_saved", [False, True])
def test_an_address_without_its_version_is_the_suspect(open_page, serve_provider, is_saved):
    server = serve_provider(only_under_v1("ready"))
    server.listing = only_under_v1(Raw(body={"data": [{"id": "model"}]}))
    bare = server.base_url.removesuffix("/v1")
    if is_saved:
        app = open_page("providers", chain_settings(server, providers={"a": {"base_url": bare}}))
        eventually(lambda: "ends at the version" in said(app.run().warning))
    else:
        app = type_in(by_address(open_page("providers"), server), "URL", bare)
    assert f"It is probably {server.base_url}." in said(press(app, "Test connection").error)

    next(button for button in app.button if button.label.startswith("Use ")).click().run()

    assert labelled(app.text_input, "URL").value == server.base_url
    assert not app.error
    assert "model answered" in said(press(app, "Test connection").success)


def test_a_public_list_of_models_does_not_pass_a_wrong_key(open_page, serve_provider):
    app = by_address(open_page("providers"), serve_provider(needs_key))
    press(type_in(app, "API key", "wrong-key"), "Connect")
    assert "has no key that works" in said(app.error)
    assert (list(app.success), open_page.engine.revision) == ([], 1)


def test_a_test_is_of_the_address_and_key_on_screen(open_page, serve_provider):
    old, new = serve_provider("old"), serve_provider(needs_key)
    app = press(open_page("providers", chain_settings(old)), "Test connection")
    assert app.success
    assert not type_in(app, "URL", new.base_url).success
    heard = []
    open_page.engine.events.subscribe(heard.append)
    assert "has no key that works" in said(press(app, "Test connection").error)
    assert press(type_in(app, "API key", KEY), "Test connection").success
    assert (old.count, new.count, heard, stored_keys(open_page)) == (1, 2, [], {})

    press(app, "Save")

    assert answer().text == "ready"


def test_a_spent_budget_does_not_let_another_provider_pass_a_test(open_page, serve_provider):
    first, second = serve_provider("A"), serve_provider("B")
    spent = {"period": "day", "tokens": 0, "when_spent": "b/model"}
    app = open_page("providers", chain_settings(first, second, budgets={"all": spent}))
    assert "Budget all" in said(press(app, "Test connection").error)
    assert (list(app.success), first.count, second.count) == ([], 0, 0)


def test_an_unpriced_provider_can_be_connected_under_a_dollar_budget(open_page, serve_provider):
    budgets = {"all": {"period": "day", "usd": 5.0}}
    app = open_page("providers", chain_settings(serve_provider("A"), budgets=budgets), add="1")
    assert not press(by_address(app, serve_provider("B")), "Connect").error
    assert "custom" in open_page.engine.settings.providers


@pytest.mark.parametrize("wanted", [False, True])
def test_a_key_that_a_rollback_left_is_used_only_if_asked(open_page, serve_provider, wanted):
    server = serve_provider("A")
    app = open_page("providers")
    ProviderKeys(open_page.engine.db).set("custom", server.base_url, KEY, author="test")
    by_address(app, server).checkbox[0].set_value(wanted).run()
    press(app, "Connect")
    answer()
    assert [request.key == KEY for request in server.requests] == [wanted] * 2
    assert bool(stored_keys(open_page)) == wanted


def test_an_import_says_that_a_provider_gets_an_old_key(open_page, serve_provider):
    server = serve_provider("A")
    app = open_page("chains", tab="Import and export")
    ProviderKeys(open_page.engine.db).set("a", server.base_url, KEY, author="test")
    app.text_area[0].set_value(chain_settings(server).to_toml()).run()
    assert "Provider a will use the key that is stored" in said(app.warning)


@pytest.mark.parametrize(("button", "names"), [("Save", "ab"), ("Accept the other save", "b")])
def test_an_edit_of_a_provider_that_someone_removed_is_kept(
    open_page, serve_provider, button, names
):
    app = open_page("providers", chain_settings(serve_provider("A"), serve_provider("B")))
    labelled(app.text_area, "Headers").set_value("x-team = search").run()
    elsewhere(open_page, {("providers", "a"): None, ("chains", "default", "models"): ["b/model"]})
    assert "Another save removed provider a" in said(app.run().warning)
    press(app, button)
    providers = open_page.engine.settings.providers
    assert sorted(providers) == list(names)
    assert app.header[0].value == names[0]
    assert "a" not in providers or providers["a"].headers == {"x-team": "search"}


def test_a_refused_removal_goes_ahead_once_the_advice_is_followed(open_page, serve_provider):
    chains = {"default": {"models": ["a/model"]}}
    settings = chain_settings(serve_provider("A"), serve_provider("B"), chains=chains)
    app = press(open_page("providers", settings), "Remove")
    assert "Chain default has no other model." in said(app.markdown)
    assert labelled(app.button, "Remove provider").disabled
    elsewhere(open_page, {("chains", "default", "models"): ["a/model", "b/model"]})
    assert not app.run().warning
    press(app, "Remove provider")
    assert open_page.engine.settings.chains["default"].models == ["b/model"]


def test_the_only_provider_can_be_removed_in_favour_of_the_sandbox(open_page, serve_provider):
    app = press(open_page("providers", chain_settings(serve_provider("A"))), "Remove")
    labelled(app.selectbox, "Use this in its place").set_value("sandbox/primary").run()
    press(app, "Remove provider")
    assert open_page.engine.settings.models_of("default") == ["sandbox/primary"]


def test_the_doctors_report_is_withdrawn_when_its_provider_changes(open_page, serve_provider):
    app = open_page("providers", chain_settings(serve_provider(able_model)), doctor="1")
    press(app, "Run checks")
    eventually(lambda: "Checked on" in said(app.run().caption))
    assert "Works" in said(app.markdown)
    elsewhere(open_page, {("providers", "a", "base_url"): serve_provider("B").base_url})
    assert "a/model has changed since" in said(app.run().warning)
    assert "Works" not in said(app.markdown)
