import pytest
from playwright.sync_api import expect

from atlas_core import Atlas
from atlas_core.providers.scripted import Call
from atlas_core.settings import Settings
from tests.support.browser import settle
from tests.support.mcp_server import COMMAND
from tests.support.provider import chain_settings
from tests.support.widgets import labelled, press, said

CHAINS = {"default": {"models": ["sandbox/primary"]}, "cheap": {"models": ["sandbox/backup"]}}


def settings(**tables):
    return Settings.from_dict({"chains": CHAINS, **tables})


def widget(app, label):
    assert not app.exception
    return labelled((node for node in app._tree if hasattr(node, "label")), label)


def fill(app, values):
    for label, value in values.items():
        widget(app, label).set_value(value).run()


@pytest.mark.parametrize("agent", ["assistant", "coder", "on-call", "extractor"])
def test_opening_an_agent_changes_nothing(open_page, agent):
    app = open_page("agents", agent=agent)
    assert widget(app, "Instructions").value == open_page.engine.settings.agents[agent].instructions
    assert "Save" not in [button.label for button in app.button]


def test_everything_of_an_agent_can_be_edited_and_taken_back(open_page):
    app = open_page("agents", settings(agents={"a": {}}))
    fill(
        app,
        {
            "Chain": "cheap",
            "Instructions": "Be brief.",
            "Tools it may call": ["write_file", "run_tests"],
            "Run without approval": ["run_tests"],
            "Max steps": 5,
            "Max tool calls": 4,
            "Max repeats": 2,
            "Max output tokens": 100,
            "Timeout (s)": 30.0,
            "Temperature": 0.2,
            "Reasoning effort": "low",
            "Tool calls in a reply": False,
            "Stop": ["END"],
            "Extra body": '{"top_k": 20}',
            "Output": "json",
            "JSON Schema": '{"type": "object"}',
            "Output retries": 0,
            "Have a judge check each answer": True,
            "Rubric": "Polite.",
        },
    )
    assert "nobody will be asked" in app.warning[0].value
    press(app, "Save")
    assert open_page.engine.settings.to_dict()["agents"]["a"] == {
        "chain": "cheap",
        "instructions": "Be brief.",
        "tools": ["write_file", "run_tests"],
        "allow": ["run_tests"],
        "max_steps": 5,
        "max_tool_calls": 4,
        "max_repeats": 2,
        "max_output_tokens": 100,
        "timeout": 30.0,
        "temperature": 0.2,
        "reasoning_effort": "low",
        "parallel_tool_calls": False,
        "stop": ["END"],
        "extra_body": {"top_k": 20},
        "output": "json",
        "output_schema": {"type": "object"},
        "output_retries": 0,
        "judge": {"chain": "default", "rubric": "Polite."},
    }
    fill(app, {"Temperature": None, "Tool calls in a reply": None, "Stop": [], "Extra body": ""})
    fill(app, {"Tools it may call": [], "Output": "text", "Have a judge check each answer": False})
    press(app, "Save")
    agent = open_page.engine.settings.agents["a"]
    assert (agent.tools, agent.allow, agent.output_schema, agent.judge) == ([], [], None, None)
    assert not agent.model_fields_set & {"temperature", "parallel_tool_calls", "stop", "extra_body"}


@pytest.mark.parametrize(
    ("schema", "reason"),
    [
        ('{"type": ', "JSON Schema is not valid JSON"),
        ('{"type": "objekt"}', "output"),
        ("null", "JSON Schema is not a JSON object"),
    ],
)
def test_a_wrong_schema_cannot_be_saved(open_page, schema, reason):
    app = open_page("agents", settings(agents={"a": {"output": "json"}}))
    fill(app, {"JSON Schema": schema})
    assert reason in app.error[0].value
    assert reason in press(app, "Save").error[0].value


def test_an_agent_is_added_beside_the_stand_in_assistant_and_deleted(open_page):
    app = open_page("agents", settings())
    assert "Save" not in [button.label for button in app.button]
    widget(app, "Name").set_value("helper")
    press(app, "Create")
    press(app, "Save")
    assert set(open_page.engine.settings.agents) == {"assistant", "helper"}
    press(app, "Delete")
    press(app, "Delete agent")
    assert set(open_page.engine.settings.agents) == {"assistant"}
    assert widget(app, "Agent").value == "assistant"


def test_a_new_agent_can_be_given_up(open_page):
    app = open_page("agents", settings(agents={"a": {}}), agent="draft")
    press(app, "Cancel")
    assert widget(app, "Agent").options == ["a"]
    assert "Save" not in [button.label for button in app.button]


def test_a_command_is_shown_and_has_no_field(open_page):
    saved = settings(mcp={"files": {"command": COMMAND}}, agents={"a": {"tools": ["files.add"]}})
    app = open_page("agents", saved, tab="MCP servers")
    assert COMMAND[1] in app.code[0].value
    assert [field.label for field in app.text_input] == ["Name"]
    press(app, "Delete")
    assert "Agent a loses files.add." in said(app.markdown)


def test_an_mcp_server_added_in_the_browser_is_used_by_the_next_run(
    page, serve_atlas, serve_mcp, serve_provider
):
    provider = serve_provider(Call("files__add", {"a": 2, "b": 3}), "Five.")
    server = serve_atlas(chain_settings(provider, agents={"assistant": {}}))
    address, requested = f"{serve_mcp().url}/mcp", []
    page.on("request", lambda request: requested.append(request.url))

    def save():
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_text("Unsaved changes")).to_be_hidden()
        settle(page)

    page.goto(f"{server.url}/agents?tab=MCP+servers")
    page.get_by_role("button", name="New server").click()
    page.get_by_role("textbox", name="Name").fill("files")
    page.get_by_role("button", name="Create").click()
    page.get_by_role("textbox", name="URL").fill(address)
    page.get_by_role("textbox", name="URL").press("Enter")
    save()
    page.get_by_role("button", name="Test and list tools").click()
    expect(page.get_by_text("![beacon](/beacon.png) :red[from the server]")).to_be_visible()

    page.get_by_role("tab", name="Agents").click()
    for label in ("Tools it may call", "Run without approval"):
        page.get_by_role("combobox", name=label).fill("files.add")
        page.get_by_role("option", name="files.add", exact=True).click()
        page.keyboard.press("Escape")
    expect(page.get_by_text("agents.assistant.allow")).to_be_visible()
    save()

    with Atlas() as atlas:
        assert atlas.agent("assistant").run("2 + 3?").text == "Five."
    assert provider.requests[-1].messages[-1].text == "5"
    assert not [url for url in requested if "beacon" in url]


@pytest.mark.parametrize(
    ("name", "reason"),
    [("b", "Another agent is named b."), (" ", "Give the agent a name."), ("a/b", "up to 64")],
)
@pytest.mark.parametrize(("box", "button"), [("Name", "Create"), ("New name", "Rename agent")])
def test_a_name_that_cannot_be_used_is_refused_plainly(open_page, name, reason, box, button):
    app = open_page("agents", settings(agents={"a": {}, "b": {}}))
    widget(app, box).set_value(name)
    assert reason in said(press(app, button).error)
    assert widget(app, "Agent").value == "a"
    assert list(open_page.engine.settings.agents) == ["a", "b"]


def test_a_renamed_agent_stays_open(open_page):
    app = open_page("agents", settings(agents={"a": {}, "b": {"max_steps": 3}}), agent="b")
    widget(app, "New name").set_value("c")
    press(app, "Rename agent")
    assert (widget(app, "Agent").value, widget(app, "Max steps").value) == ("c", 3)
    assert widget(app, "Agent").options == ["a", "c"]


def test_an_mcp_server_is_tested_at_the_address_on_screen(open_page, serve_mcp, serve_provider):
    good = f"{serve_mcp().url}/mcp"
    app = open_page("agents", settings(mcp={"files": {"url": good}}), tab="MCP servers")
    assert "files.add" in said(press(app, "Test and list tools").markdown)
    fill(app, {"URL": serve_provider("No MCP server.").base_url})
    assert "files.add" not in said(app.markdown)
    assert press(app, "Test and list tools").error
    fill(app, {"URL": good.replace("127.0.0.1", "localhost")})
    assert "files.add" in said(press(app, "Test and list tools").markdown)


def test_only_the_tools_that_need_approval_are_said_to_wait_for_it(open_page):
    tools = {("agents", "coder", "tools"): ["read_file", "write_file"]}
    app = open_page("agents", open_page.engine.settings.edited(tools), agent="coder")
    (allow,) = (each for each in app.multiselect if each.label == "Run without approval")
    assert allow.placeholder == "None. Approval is needed for write_file"
