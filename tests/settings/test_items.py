import pytest

from atlas_core.settings import Settings
from atlas_core.settings.items import ITEM_TABLES, plan_removal, replacements, with_agent_renamed

SETTINGS = Settings.from_dict(
    {
        "providers": {name: {"base_url": f"https://{name}.example/v1"} for name in "ab"},
        "pools": {"both": {"models": ["a/1", "b/1"]}, "own": {"models": ["a/2", "a/3"]}},
        "chains": {"default": {"models": ["both", "own"]}, "cheap": {"models": ["own"]}},
        "mcp": {name: {"url": "https://tools.example"} for name in ("files", "files.eu")},
        "agents": {
            "plain": {"tools": ["files.*", "files.eu.read"], "allow": ["files.read"]},
            "direct": {"chain": "a/9", "judge": {"chain": "own", "rubric": "Right."}},
        },
        "budgets": {
            "cap": {"per": "agent", "only": ["plain"], "period": "day", "usd": 1.0}
            | {"when_spent": "cheap"}
        },
    }
)
ITEMS = [(table, name) for table in ITEM_TABLES for name in getattr(SETTINGS, table)]


@pytest.mark.parametrize("item", ITEMS, ids=".".join)
def test_every_item_can_be_deleted_with_each_replacement_that_is_offered(item):
    needs_one = plan_removal(SETTINGS, item).dependents
    for replacement in replacements(SETTINGS, item) if needs_one else [None]:
        after = SETTINGS.edited(plan_removal(SETTINGS, item, replacement).changes)
        assert item[1] not in getattr(after, item[0])


def test_a_providers_removal_names_everything_that_uses_it():
    assert plan_removal(SETTINGS, ("providers", "a"), "b/1").uses == [
        "Pool both goes on with b/1.",
        "Pool own has no other member, and goes too.",
        "Chain default goes on with both.",
        "Chain cheap has no other model, and gets b/1.",
        "Agent direct answers with a/9, and moves to b/1.",
        "Agent direct's judge asks own, and moves to b/1.",
    ]


def test_a_server_takes_only_its_own_tools_with_it():
    agent = SETTINGS.edited(plan_removal(SETTINGS, ("mcp", "files")).changes).agents["plain"]
    assert (agent.tools, agent.allow) == (["files.eu.read"], [])


def test_deleting_the_only_agent_of_a_budget_does_not_apply_it_to_all():
    after = SETTINGS.edited(plan_removal(SETTINGS, ("agents", "plain")).changes)
    assert after.budgets["cap"].only == ["plain"]


def test_the_stand_in_assistant_can_be_renamed():
    settings = Settings.from_dict({"chains": {"only": {"models": ["sandbox/primary"]}}})
    assert with_agent_renamed(settings, "assistant", "helper").agent("helper").chain == "only"
