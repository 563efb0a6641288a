from atlas_core.services.agents import AgentService
from atlas_core.services.base import local_admin
from atlas_core.services.gateway_keys import GatewayKeyService
from atlas_core.settings import Settings
from atlas_core.store.settings import SettingsHistory
from tests.support.app import eventually, save_settings
from tests.support.provider import chain_settings
from tests.support.widgets import labelled, press, said


def models_of(open_page, chain="default"):
    return open_page.engine.settings.chains[chain].models


def edit(app, label, value):
    labelled(app.number_input, label).set_value(value).run()
    return app


def test_models_are_added_reordered_and_removed(open_page, serve_provider):
    settings = chain_settings(serve_provider("A", models=("one", "two")), serve_provider("B"))
    app = open_page("chains", settings)
    eventually(lambda: "two" in labelled(app.run().selectbox, "Model").options)
    labelled(app.selectbox, "Model").set_value("two").run()
    press(app, "Add model")
    press(press(app, "Move a/two earlier"), "Remove a/one")
    assert models_of(open_page) == ["a/one", "b/model"]
    press(app, "Save")
    assert models_of(open_page) == ["a/two", "b/model"]


def test_a_chain_is_created_and_deleted(open_page):
    app = open_page("chains", chain="cheap")
    eventually(lambda: "backup" in labelled(app.run().selectbox, "Model").options)
    labelled(app.selectbox, "Model").set_value("backup").run()
    press(press(app, "Add model"), "Save")
    assert models_of(open_page, "cheap") == ["sandbox/backup"]
    press(press(app, "Delete"), "Delete chain")
    assert list(open_page.engine.settings.chains) == ["default"]
    assert labelled(app.selectbox, "Chain").options == ["default"]


def test_a_chain_that_an_agent_needs_is_not_deleted(open_page):
    app = press(open_page("chains"), "Delete")
    assert "Agent assistant answers with default." in said(app.markdown)
    assert labelled(app.button, "Delete chain").disabled


def test_a_wrong_value_is_refused_with_key_and_cause(open_page):
    app = edit(open_page("chains"), "Max attempts", 0)
    assert "default.retry.max_attempts: should be greater than or equal to 1" in said(app.error)
    assert press(app, "Save").error
    assert labelled(press(app, "Discard").number_input, "Max attempts").value == 5
    assert open_page.engine.revision == 1


def test_the_worst_case_follows_the_unsaved_values(open_page):
    app = open_page("chains")
    assert "10 attempts, with 19 s of backoff" in said(app.caption)
    edit(edit(app, "Max attempts", 2), "Response (s)", 10)
    assert "4 attempts, with 2 s of backoff" in said(app.caption)
    assert "fails within 42 s" in said(app.caption)


def test_a_missing_key_and_an_unlisted_model_are_warned_of(open_page, serve_provider):
    tables = {
        "providers": {"b": serve_provider("B").table() | {"api_key_env": "UNSET_KEY"}},
        "chains": {"default": {"models": ["a/retired", "b/model"]}},
    }
    app = open_page("chains", chain_settings(serve_provider("A"), **tables))
    eventually(lambda: "a does not list this model" in said(app.run().markdown))
    assert "b has no key" in said(app.markdown)


def test_a_save_that_races_with_one_of_another_key_keeps_both_changes(open_page):
    app = edit(open_page("chains"), "Max attempts", 2)
    save_settings(open_page.engine.settings.edited({("retry", "jitter"): 0.25}))
    assert not press(app, "Save").error
    settings = open_page.engine.settings
    assert (settings.retry.jitter, settings.chains["default"].retry.max_attempts) == (0.25, 2)


def test_overruling_someone_elses_change_is_pointed_out(open_page):
    app = edit(open_page("chains"), "Failure threshold", 2)
    save_settings(open_page.engine.settings.edited({("breaker", "failure_threshold"): 9}))
    open_page.engine.refresh()
    assert "Another save changed breaker.failure_threshold" in said(app.run().warning)


def test_an_untouched_page_follows_other_peoples_saves(open_page):
    app = open_page("chains")
    save_settings(open_page.engine.settings.edited({("retry", "max_attempts"): 7}))
    open_page.engine.refresh()
    assert labelled(app.run().number_input, "Max attempts").value == 7


def test_a_rollback_is_a_new_revision(open_page):
    first = open_page.engine.settings
    app = open_page("chains", first.edited({("retry", "jitter"): 0.25}), tab="History")
    press(press(edit(app, "Revision", 1), "Roll back to revision 1"), "Save")
    latest = SettingsHistory(open_page.engine.db).recent(1)[0]
    assert (latest.number, latest.author, latest.settings) == (3, "local", first)


def test_a_rollback_past_a_rename_says_what_follows_and_moves_it(open_page):
    engine, admin = open_page.engine, local_admin("test")
    GatewayKeyService(engine, admin).create("shop", agents=["coder"])
    AgentService(engine, admin).rename("coder", "builder")
    app = press(edit(open_page("chains", tab="History"), "Revision", 1), "Roll back to revision 1")
    assert "builder gets the name coder back" in said(app.warning)
    assert "404" not in said(app.warning)
    press(app, "Save")
    assert AgentService(engine, admin).keys_of("coder") == ["shop"]


def test_a_rollback_and_an_import_keep_an_active_keys_budget(open_page):
    engine = open_page.engine
    GatewayKeyService(engine, local_admin("test")).create(
        "intern", budget={"usd": 5, "period": "day"}
    )
    engine.refresh()
    app = open_page("chains", engine.settings.edited({("retry", "jitter"): 0.25}), tab="History")
    press(press(edit(app, "Revision", 1), "Roll back to revision 1"), "Save")
    assert (engine.settings.retry.jitter, list(engine.settings.budgets)) == (1, ["key intern"])
    app = open_page("chains", tab="Import and export")
    press(app.text_area[0].set_value("[retry]\njitter = 0.5").run(), "Save")
    assert (engine.settings.retry.jitter, list(engine.settings.budgets)) == (0.5, ["key intern"])


def test_an_import_replaces_the_settings_but_sets_no_command(open_page):
    toml = '[chains.only]\nmodels = ["sandbox/backup"]\n'
    app = open_page("chains", tab="Import and export")
    assert Settings.from_text(app.code[0].value) == open_page.engine.settings
    app.text_area[0].set_value(f'{toml}[mcp.files]\ncommand = ["my-server"]').run()
    assert "atlas config apply" in said(app.error)
    assert press(app, "Save").error
    press(app.text_area[0].set_value(toml).run(), "Save")
    assert open_page.engine.settings == Settings.from_text(toml)
