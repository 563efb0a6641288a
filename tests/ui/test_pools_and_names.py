"""Every page is right with a pool in a chain, and with chains whose names are any text."""

import pytest

from atlas_core import Atlas, Settings
from atlas_core.budgets.warnings import budget_warnings
from atlas_core.common import paths
from atlas_core.messages import Message, Request
from atlas_core.monitoring.tiles import models_in_use
from atlas_core.services.base import local_admin
from atlas_core.services.providers import ProviderService
from atlas_core.store.log.rows import request_rows
from tests.support.widgets import labelled, press, said

SLASHED = "meta/llama3.1:8b"
MARKUP = "**a** ![b](c) :red[d] <i>"
PAGES = sorted(path.stem for path in (paths.ROOT / "pages").glob("*.py"))


@pytest.fixture
def settings(serve_provider):
    return Settings.from_dict(
        {
            "providers": {name: serve_provider("Hi").table() for name in ("eu", "us", "other")},
            "pools": {"gpt": {"models": ["eu/model", "us/model"]}},
            "chains": {
                "default": {"models": ["gpt", "other/model"]},
                SLASHED: {"models": ["gpt"]},
                MARKUP: {"models": ["other/model"]},
            },
            "agents": {"assistant": {"chain": SLASHED}},
            "budgets": {"all": {"tokens": 10**6, "period": "day", "when_spent": MARKUP}},
        }
    )


def test_every_page_opens_and_shows_no_name_as_markup(open_page, settings):
    with Atlas(settings) as atlas:
        for target in (*settings.chains, "gpt"):
            atlas.text(target, "Hello")
        atlas.agent("assistant").run("Hello")
    open_page("chains", settings)
    views = [(page, {}) for page in PAGES]
    views += [(page, {"chain": name}) for page in ("chains", "log") for name in (SLASHED, MARKUP)]
    views += [("chains", {"tab": tab}) for tab in ("Pools", "Limits")]
    views += [("lab", {"since": "1h", "chain": name}) for name in (SLASHED, "gpt")]
    for page, query in [*views, ("providers", {"provider": "eu"})]:
        app = open_page(page, **query)
        assert not app.exception and not app.error, (page, query, said(app.error))
        for element in (*app.markdown, *app.caption, *app.warning):
            assert MARKUP not in element.value, page
            assert "no provider named" not in element.value, page


def test_health_has_a_row_for_each_member_and_none_for_a_chain(open_page, settings):
    assert models_in_use(settings) == ["eu/model", "us/model", "other/model"]
    app = open_page("health", settings)
    rows = [button.key for button in app.button if button.label.startswith("Details of")]
    assert rows == ["details eu/model", "details us/model", "details other/model"]
    app.button(key="drill default").click().run()
    assert labelled(app.radio, "Backup to prove").options == ["us/model", "other/model"]


def test_the_worst_case_counts_each_member(open_page, settings):
    assert "makes 15 attempts" in said(open_page("chains", settings).caption)


def test_a_removed_provider_leaves_its_pools_and_an_empty_pool_its_chains(open_page, settings):
    settings = settings.edited({("chains", SLASHED, "models"): ["other/model", "gpt"]})
    press(press(open_page("providers", settings, provider="eu"), "Remove"), "Remove provider")
    assert open_page.engine.settings.models_of("default") == ["us/model", "other/model"]
    press(press(open_page("providers", provider="us"), "Remove"), "Remove provider")
    saved = open_page.engine.settings
    assert (saved.pools, saved.chains["default"].models) == ({}, ["other/model"])


def test_a_run_is_logged_under_its_chain_s_name(settings):
    with Atlas(settings) as atlas:
        run = atlas.agent("assistant").run("Hello")
        atlas.engine.log.flush()
        rows = request_rows(atlas.engine.db, run.request_id)
    assert {row.type: row.chain for row in rows} == dict.fromkeys(
        ("attempt", "call", "run"), SLASHED
    )


def test_trying_a_model_asks_it_and_not_the_chain_of_its_name(settings):
    with Atlas(settings.edited({("chains", "eu/model"): {"models": ["us/model"]}})) as atlas:
        service = ProviderService(atlas.engine, local_admin("bo"))
        trial = service.try_model("eu/model", Request((Message("user", "Hello"),)))
        assert atlas._submit(trial).result().model == "eu/model"


def test_a_budget_s_warnings_name_a_pool_s_members(settings):
    capped = settings.edited(
        {("budgets", "all"): {"usd": 5, "period": "day", "when_spent": "us/model"}}
    )
    *unpriced, same = budget_warnings(capped)
    assert [each.split()[0] for each in unpriced] == ["eu/model", "us/model", "other/model"]
    assert f"calls to {SLASHED} are refused" in same
