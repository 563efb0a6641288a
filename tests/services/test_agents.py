import pytest

from atlas_core import Atlas, errors
from atlas_core.access import Role
from atlas_core.services.agents import AgentService
from atlas_core.store.conversations import Conversations
from atlas_core.store.gateway_keys import GatewayKeys
from tests.support.app import save_settings
from tests.support.budgets import PRICES, costing, daily
from tests.support.provider import chain_settings
from tests.support.services import configure, holding


def test_conversations_keys_budgets_and_spend_follow_a_rename(location, serve_provider):
    agents = {"old": {"max_output_tokens": 300}, "other": {}}
    budgets = {"cap": daily(per="agent", only=["other", "old"], usd=0.7)}
    provider = serve_provider(costing(300))
    save_settings(chain_settings(provider, model=PRICES, agents=agents, budgets=budgets))
    with Atlas() as atlas:
        db, service = atlas.engine.db, AgentService(atlas.engine, holding(Role.ADMIN))
        GatewayKeys(db).create("shop", agents=["old", "other"], author="test")
        atlas.agent("old").run("Hi", conversation="first")

        service.rename("old", "new")

        assert list(atlas.engine.settings.agents) == ["new", "other"]
        assert Conversations(db).find(None, "first").agent == "new"
        assert GatewayKeys(db).active()[0].agents == ("new", "other")
        atlas.agent("new").run("Hi")
        service.rename("new", "old")
        with pytest.raises(errors.BudgetExceededError):
            atlas.agent("old").run("Hi")
        assert provider.count == 2
        with pytest.raises(errors.AgentNotFoundError):
            service.rename("new", "old")


def roll_back(engine, number):
    service = configure(engine)
    return service.save(service.revision(number).settings, base=None, restores=number)


def test_a_rollback_past_a_rename_takes_conversations_keys_and_spend_along(
    location, serve_provider
):
    budgets = {"cap": daily(per="agent", only=["old"], usd=0.7)}
    agents, provider = {"old": {"max_output_tokens": 300}}, serve_provider(costing(300))
    first = save_settings(chain_settings(provider, model=PRICES, agents=agents, budgets=budgets))
    with Atlas() as atlas:
        engine, db = atlas.engine, atlas.engine.db
        GatewayKeys(db).create("shop", agents=["old"], author="test")
        AgentService(engine, holding(Role.ADMIN)).rename("old", "new")
        renamed = engine.revision
        for _ in range(2):
            atlas.agent("new").run("Hi", conversation="first")

        assert configure(engine).side_effects(first.settings, restores=first.number) == [
            "Agent new gets the name old back. Its conversations, gateway keys and spend follow. "
            "Programs must ask for old."
        ]
        for number, name in ((first.number, "old"), (renamed, "new"), (first.number, "old")):
            roll_back(engine, number)
            assert Conversations(db).find(None, "first").agent == name
            assert GatewayKeys(db).active()[0].agents == (name,)
            with pytest.raises(errors.BudgetExceededError):
                atlas.agent(name).run("Hi")


@pytest.mark.parametrize(
    "steps",
    [
        [("a", "x"), ("x", "y")],
        [("a", "x"), ("b", "a"), ("x", "b")],
        [("a", "x"), ("x", "a")],
        [("a", "b to c"), ("b to c", "to d."), ("b", "e")],
        [("a", "x"), ("x", None)],
    ],
    ids=["twice", "swapped", "already back", "names with to", "then deleted"],
)
def test_a_rollback_finds_each_agent_after_several_changes(location, serve_provider, steps):
    first = save_settings(chain_settings(serve_provider("Hi"), agents={"a": {}, "b": {}}))
    with Atlas() as atlas:
        engine = atlas.engine
        for name in "ab":
            atlas.agent(name).run("Hi", conversation=name)
            GatewayKeys(engine.db).create(name, agents=[name], author="test")
        for old, new in steps:
            if new:
                AgentService(engine, holding(Role.ADMIN)).rename(old, new)
            else:
                configure(engine).save(engine.settings.edited({("agents", old): None}), base=None)

        roll_back(engine, first.number)

        assert [Conversations(engine.db).find(None, name).agent for name in "ab"] == ["a", "b"]
        keys = GatewayKeys(engine.db).active()
        assert {key.name: key.agents for key in keys} == {"a": ("a",), "b": ("b",)}
