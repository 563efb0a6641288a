import pytest

from atlas_core import Atlas, errors
from atlas_core.access import Role
from atlas_core.services.agents import AgentService
from atlas_core.store.conversations import Conversations
from atlas_core.store.gateway_keys import GatewayKeys
from tests.support.app import save_settings
from tests.support.budgets import PRICES, costing, daily
from tests.support.provider import chain_settings
from tests.support.services import holding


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
