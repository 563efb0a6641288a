import pytest

from tests.support.app import eventually
from tests.support.provider import chain_settings
from tests.support.widgets import labelled, press, said

POOLED = {
    "pools": {"both": {"models": ["a/model", "b/model"]}},
    "chains": {"default": {"models": ["both", "c/model"]}},
}


@pytest.fixture
def servers(serve_provider):
    return [serve_provider("Hi") for _ in range(3)]


def add_model(app, provider):
    labelled(app.selectbox, "Provider").set_value(provider).run()
    eventually(lambda: "model" in labelled(app.run().selectbox, "Model").options)
    labelled(app.selectbox, "Model").set_value("model").run()
    return press(app, "Add model")


def fill(app, label, index, value):
    [each for each in app.number_input if each.label == label][index].set_value(value).run()


def test_a_pool_is_created_with_weights_and_limits_and_put_into_a_chain(open_page, servers):
    app = open_page("chains", chain_settings(*servers), tab="Pools", pool="both")
    add_model(add_model(app, "a"), "b")
    fill(app, "Weight", 0, 3)
    fill(app, "Requests/min", 1, 600)
    fill(app, "At once", 2, 40)
    assert [bar.proto.value for bar in app.get("progress")] == [75, 25]
    press(app, "Save")
    saved = open_page.engine.settings
    assert saved.pools["both"].models == ["a/model", "b/model"]
    assert (saved.model_table("a/model").weight, saved.model_table("b/model").rpm) == (3, 600)
    assert saved.providers["a"].max_concurrent == 40

    app = open_page("chains", chain="meta/llama3.1:8b")
    labelled(app.selectbox, "Pool").set_value("both").run()
    press(add_model(press(app, "Add pool"), "c"), "Save")
    assert open_page.engine.settings.chains["meta/llama3.1:8b"].models == ["both", "c/model"]


def test_a_pool_whose_member_is_in_the_chain_already_is_refused(open_page, servers):
    app = open_page("chains", chain_settings(*servers, pools=POOLED["pools"]))
    labelled(app.selectbox, "Pool").set_value("both").run()
    assert "'a/model' stands in it twice" in said(press(app, "Add pool").error)
    assert press(app, "Save").error


def test_a_deleted_pool_leaves_its_members_in_its_place(open_page, servers):
    app = open_page("chains", chain_settings(*servers, **POOLED), tab="Pools")
    press(press(app, "Delete"), "Delete pool")
    saved = open_page.engine.settings
    assert (saved.pools, saved.chains["default"].models) == ({}, ["a/model", "b/model", "c/model"])


def test_limits_of_several_providers_are_set_refused_and_cleared(open_page, servers):
    app = open_page("chains", chain_settings(*servers, model={"rpm": 5}), tab="Limits")
    fill(app, "Requests/min", 1, None)
    labelled(app.selectbox, "Provider").set_value("c").run()
    fill(app, "Tokens/min", 0, 0)
    assert "providers.c.tpm: should be greater than or equal to 1" in said(app.error)
    fill(app, "Tokens/min", 0, 2_000_000)
    press(app, "Save")
    saved = open_page.engine.settings
    assert [saved.model_table(f"{name}/model").rpm for name in "abc"] == [None, 5, 5]
    assert saved.providers["c"].tpm == 2_000_000
