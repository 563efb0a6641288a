"""What the editors do when another tab saves, and what they say before something is lost."""

import pytest

from atlas_core.settings import Settings
from atlas_core.store.gateway_keys import GatewayKeys
from tests.support.app import save_settings
from tests.support.provider import chain_settings
from tests.support.widgets import labelled, press, said

CHAINS = {"default": {"models": ["sandbox/primary"]}, "cheap": {"models": ["sandbox/backup"]}}
JITTER = ("retry", "jitter")


def elsewhere(open_page, changes, *, heard=True):
    save_settings(open_page.engine.settings.edited(changes))
    if heard:
        open_page.engine.refresh()


def fill(widgets, label, value):
    return labelled(widgets, label).set_value(value).run()


@pytest.mark.parametrize("heard", [True, False])
def test_a_rollback_shows_a_save_that_it_would_undo(open_page, heard):
    engine, first = open_page.engine, open_page.engine.settings
    app = open_page("chains", first.edited({JITTER: 0.25}), tab="History")
    press(fill(app.number_input, "Revision", 1), "Roll back to revision 1")
    elsewhere(open_page, {("timeouts", "idle"): 7.0}, heard=heard)
    assert "changed timeouts.idle first, so nothing was saved" in said(press(app, "Save").error)
    assert (engine.revision, "are in force" in said(app.caption)) == (3, False)
    press(app, "Save")
    assert engine.settings == first


def test_a_click_that_was_sent_before_a_conflict_showed_overrules_nothing(open_page):
    app = open_page("agents", Settings.from_dict({"chains": CHAINS, "agents": {"a": {}}}))
    early = labelled(fill(app.number_input, "Max steps", 7).button, "Save")
    elsewhere(open_page, {("agents", "a", "max_steps"): 9})
    app.run()
    early.click().run()
    assert "Another save changed agents.a.max_steps" in said(app.warning)
    assert open_page.engine.settings.agents["a"].max_steps == 9
    press(app, "Save")
    assert open_page.engine.settings.agents["a"].max_steps == 7


def test_pasted_settings_outlast_another_save(open_page):
    app = open_page("chains", tab="Import and export")
    assert "not valid TOML" in said(app.text_area[0].set_value("[retry").run().error)
    elsewhere(open_page, {JITTER: 0.25})
    assert app.run().text_area[0].value == "[retry"
    press(app.text_area[0].set_value("[retry]\njitter = 0.5").run(), "Save")
    assert open_page.engine.settings.retry.jitter == 0.5


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf\r\n", b"# Nothing yet.\n"])
def test_an_empty_file_is_refused(open_page, content):
    app = open_page("chains", tab="Import and export")
    app.file_uploader[0].set_value(("atlas.toml", content, "text/plain")).run()
    assert "atlas.toml holds no settings" in said(press(app, "Save").error)
    assert open_page.engine.revision == 1


@pytest.mark.parametrize("tab", ["Chains", "Pools", "Limits"])
def test_a_tab_goes_on_without_a_provider_that_was_removed(open_page, serve_provider, tab):
    pools = {"both": {"models": ["a/other", "b/other"]}}
    settings = chain_settings(serve_provider("A"), serve_provider("B"), pools=pools)
    app = open_page("chains", settings, tab=tab)
    press(press(open_page("providers"), "Remove"), "Remove provider")
    assert not app.run().exception and not app.error
    assert "Save" not in [button.label for button in app.button]
    assert "a/" not in said(app.markdown)


def test_deleting_a_chain_says_who_uses_it_and_moves_them(open_page):
    engine = open_page.engine
    agents = {"a": {"chain": "cheap"}, "b": {"judge": {"chain": "cheap", "rubric": "Right."}}}
    budgets = {"cap": {"period": "day", "usd": 1.0, "when_spent": "cheap"}}
    GatewayKeys(engine.db).create("shop", chains=["cheap"], author="test")
    settings = Settings.from_dict({"chains": CHAINS, "agents": agents, "budgets": budgets})
    app = press(open_page("chains", settings, chain="cheap"), "Delete")
    for use in ("Agent a answers with", "Agent b's judge asks", "Budget cap falls back to"):
        assert f"{use} cheap." in said(app.markdown)
    assert "Gateway key shop is for chain cheap, and its clients will get 404" in said(app.warning)
    assert not app.error

    press(fill(app.selectbox, "Use this in its place", "default"), "Delete chain")

    assert list(engine.settings.chains) == ["default"]
    assert engine.settings.budgets["cap"].when_spent == "default"


def test_an_import_says_which_gateway_keys_it_cuts_off(open_page):
    GatewayKeys(open_page.engine.db).create("shop", agents=["coder"], author="test")
    app = open_page("chains", tab="Import and export")
    app.text_area[0].set_value(Settings.from_dict({"chains": CHAINS}).to_toml()).run()
    assert "Gateway key shop is for agent coder" in said(app.warning)


@pytest.mark.parametrize("is_edited", [False, True])
def test_an_agent_that_someone_deleted_stays_open_only_with_edits(open_page, is_edited):
    app = open_page("agents", Settings.from_dict({"chains": CHAINS, "agents": {"a": {}, "b": {}}}))
    if is_edited:
        fill(app.text_area, "Instructions", "Be brief.")
    elsewhere(open_page, {("agents", "a"): None})
    assert labelled(app.run().selectbox, "Agent").value == ("a" if is_edited else "b")
    assert ("Another save removed agent a" in said(app.warning)) == is_edited
    assert ("no agent named a any more" in said(app.toast)) != is_edited


def test_an_error_rate_is_typed_in_percent(open_page):
    app = open_page("alerts", tab="Rules")
    assert labelled(app.number_input, "Error rate (%)").value == 5
    assert "at most 100%" in said(fill(app.number_input, "Error rate (%)", 250.0).error)
    press(fill(app.number_input, "Error rate (%)", 10.0), "Save")
    assert open_page.engine.settings.alerts.error_rate == 0.1
