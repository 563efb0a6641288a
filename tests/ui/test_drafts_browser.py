"""What is on screen is what is saved, however the keyboard and the mouse get there."""

from playwright.sync_api import expect

from atlas_core import Atlas
from tests.support.app import eventually
from tests.support.browser import go_to, new_page, settle
from tests.support.provider import chain_settings

KEY = "typed-key-0123456789"


def in_force():
    with Atlas() as atlas:
        return atlas.engine.revision, atlas.engine.settings


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def slow_click(page, target, *, count=1):
    """Aims once, and holds the button down long enough for the page to change under it."""
    box = target.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    for _ in range(count):
        page.mouse.down()
        page.wait_for_timeout(700 if count == 1 else 60)
        page.mouse.up()
        page.wait_for_timeout(120)


def test_a_key_that_is_left_with_tab_is_tested_and_saved_once(page, serve_atlas, serve_provider):
    provider = serve_provider("ready")
    page.goto(f"{serve_atlas().url}/providers")
    page.get_by_text("By URL").click()
    expect(page.get_by_placeholder("If it needs one")).to_be_visible()
    settle(page)
    for label, text in (("URL", provider.base_url), ("API key", KEY)):
        page.get_by_role("textbox", name=label).fill(text)
        page.keyboard.press("Tab")
    page.get_by_role("button", name="Test connection").first.click()
    expect(page.get_by_text("model answered in")).to_be_visible()
    settle(page)

    slow_click(page, button(page, "Connect"), count=2)

    expect(page.get_by_text("A key is stored")).to_be_visible()
    page.reload()
    expect(page.get_by_role("radio", name="custom")).to_be_checked()
    assert {request.key for request in provider.requests} == {KEY}
    assert in_force()[0] == 2


def test_text_that_is_still_being_typed_is_saved_or_kept(page, serve_atlas, serve_provider):
    server = serve_atlas(chain_settings(serve_provider("A"), agents={"helper": {}}))
    page.goto(f"{server.url}/agents")
    page.get_by_role("spinbutton", name="Max steps").fill("0")
    page.keyboard.press("Tab")
    expect(page.get_by_text("Max steps · agents.helper.max_steps")).to_be_visible()
    page.get_by_role("spinbutton", name="Max steps").fill("7")
    page.get_by_role("textbox", name="Instructions").fill("Be brief.")
    slow_click(page, button(page, "Save"))
    expect(page.get_by_text("Saved as revision 2")).to_be_visible()
    agent = in_force()[1].agents["helper"]
    assert (agent.max_steps, agent.instructions) == (7, "Be brief.")

    page.get_by_role("textbox", name="Instructions").fill("Be kind.")
    go_to(page, "Budgets")
    page.get_by_role("button", name="New budget").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name", exact=True).fill("daily")
    dialog.get_by_label("Dollars", exact=True).fill("1234567.5")
    page.keyboard.press("Tab")
    expect(dialog.locator("table")).to_contain_text("1234567.5")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Add budget daily")).to_be_visible()
    page.get_by_role("button", name="New budget").click()
    expect(dialog.get_by_label("Dollars", exact=True)).to_have_value("1234567.5")
    dialog.get_by_label("Dollars", exact=True).fill("12")
    slow_click(page, button(dialog, "Save"))
    expect(page.get_by_text("$12.00 a day for each user")).to_be_visible()

    page.get_by_role("button", name="Edit agent helper").click()
    expect(page.get_by_role("textbox", name="Instructions")).to_have_value("Be kind.")
    page.get_by_role("tab", name="Tools").click()
    expect(page.get_by_text("Add your own")).to_be_visible()
    page.get_by_role("button", name="Edit agent helper").click()
    expect(page.get_by_role("textbox", name="Instructions")).to_have_value("Be kind.")
    with page.expect_event("dialog") as question:
        page.close(run_before_unload=True)
    assert question.value.type == "beforeunload"
    question.value.dismiss()


def test_a_quick_save_does_not_undo_what_another_tab_saved(page, serve_atlas, serve_provider):
    settings = chain_settings(serve_provider("A"), agents={"helper": {}})
    server = serve_atlas(settings)
    held, holding = [], False

    def relay(socket):
        """Delays the server's messages, as a slow network does."""
        upstream = socket.connect_to_server()
        upstream.on_message(lambda data: held.append(data) if holding else socket.send(data))

    page.route_web_socket("**/_stcore/stream", relay)
    page.goto(f"{server.url}/agents")
    page.get_by_role("spinbutton", name="Max steps").fill("7")
    page.keyboard.press("Enter")
    expect(button(page, "Save")).to_be_visible()
    settle(page)
    other = new_page(page.context.browser)
    other.goto(f"{server.url}/agents")
    other.get_by_role("spinbutton", name="Max tool calls").fill("3")
    other.keyboard.press("Enter")
    button(other, "Save").click()
    expect(other.get_by_text("Saved as revision 2")).to_be_visible()

    holding = True
    page.get_by_role("textbox", name="Instructions").fill("Be brief.")
    page.keyboard.press("Tab")
    eventually(lambda: page.wait_for_timeout(50) or b"Be brief.</ins>" in b"".join(held))
    button(page, "Save").click()
    eventually(lambda: page.wait_for_timeout(50) or in_force()[0] == 3)

    agent = in_force()[1].agents["helper"]
    assert (agent.max_steps, agent.instructions, agent.max_tool_calls) == (7, "Be brief.", 3)


def test_an_uploaded_file_waits_while_other_tabs_and_pages_are_open(page, serve_atlas, tmp_path):
    file = tmp_path / "new.toml"
    file.write_text("[retry]\njitter = 0.5\n")
    page.goto(f"{serve_atlas().url}/chains?tab=Import+and+export")
    page.locator("input[type=file]").set_input_files(file)
    reminder = page.get_by_test_id("stSidebarUserContent").get_by_text("Import new.toml")
    expect(reminder).to_be_visible()
    for title, tab, sign in (("Chains", "History", "Look at one"), ("Agents", "Tools", "Add your")):
        go_to(page, title)
        page.get_by_role("tab", name=tab).click()
        expect(page.get_by_text(sign)).to_be_visible()
        settle(page)
        reminder.click()
        expect(button(page, "Remove new.toml")).to_be_visible()
    button(page, "Save").click()
    expect(reminder).to_be_hidden()
    assert in_force()[1].to_dict() == {"retry": {"jitter": 0.5}}
