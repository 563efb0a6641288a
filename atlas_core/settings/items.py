"""Named items of the settings, such as a chain: who uses one, and how to delete or rename it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter, ValidationError

from atlas_core.common.model_name import ModelName
from atlas_core.errors import SettingsError
from atlas_core.settings.base import ChainName, Name
from atlas_core.settings.changes import KeyPath
from atlas_core.settings.root import Settings

_MOST_NAMED = 3
#: The tables whose keys are names that people choose, each with the word for one of its items.
ITEM_TABLES = {
    "providers": "provider",
    "chains": "chain",
    "pools": "pool",
    "agents": "agent",
    "mcp": "MCP server",
    "budgets": "budget",
}


def check_name(table: str, name: str, taken: Collection[str]) -> None:
    """Raise SettingsError, with a plain sentence, unless a new item can have this name."""
    word = ITEM_TABLES[table]
    if not name:
        raise SettingsError(f"Give the {word} a name.")
    if name in taken:
        raise SettingsError(f"Another {word} is named {name}. Choose a different name.")
    try:
        TypeAdapter(ChainName if table == "chains" else Name).validate_python(name)
    except ValidationError as error:
        rule = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise SettingsError(f"That name cannot be used: {rule}.") from None


def with_agent_renamed(settings: Settings, old: str, new: str) -> Settings:
    """The agent keeps its place among the others, and the budgets that name it follow."""
    settings.agent(old)
    check_name("agents", new, settings.all_agents)
    agents = {
        new if name == old else name: agent.model_dump(mode="json", exclude_unset=True)
        for name, agent in settings.all_agents.items()
    }
    changes: dict[KeyPath, Any] = {("agents",): agents}
    for name in _budgets_naming(settings, old):
        only = (new if each == old else each for each in settings.budgets[name].only)
        changes["budgets", name, "only"] = list(dict.fromkeys(only))
    return settings.edited(changes)


@dataclass(slots=True)
class Removal:
    """What it takes to delete one item."""

    #: The item's removal, and what that changes in the items that use it.
    changes: dict[KeyPath, Any]
    #: For each item that uses it, a sentence that says what becomes of that item.
    uses: list[str] = field(default_factory=list)
    #: The items that cannot do without it, such as "agent coder". They need a replacement.
    dependents: list[str] = field(default_factory=list)


def plan_removal(settings: Settings, item: KeyPath, replacement: str | None = None) -> Removal:
    """How to delete `item`, such as ("chains", "cheap"). Its dependents get `replacement`."""
    table, name = item
    removal = Removal({item: None})
    gone = _targets_of(settings, item)
    if table == "agents":
        for budget in _budgets_naming(settings, name):
            # Taking the last name out of `only` would apply the budget to every agent.
            removal.uses.append(f"Budget {budget} names it, and is left as it is.")
    elif table == "mcp":
        _take_tools(settings, name, removal)
    elif table in ("providers", "pools"):
        _take_models(settings, item, gone, replacement, removal)
    for path, who, does, target in _references(settings):
        if target in gone and (table == "chains" or target not in settings.chains):
            removal.dependents.append(who)
            then = f", and moves to {replacement}" if replacement else ""
            removal.uses.append(f"{who[0].upper()}{who[1:]} {does} {target}{then}.")
            removal.changes[path] = replacement or target
    return removal


def replacements(settings: Settings, item: KeyPath) -> list[str]:
    """The targets that could take over from `item`."""
    gone = _targets_of(settings, item)
    # A chain that loses all its models takes the replacement as a model.
    offered = settings.listed_models() if item[0] == "providers" else settings.listed_targets()
    return [target for target in offered if target not in gone] or ["sandbox/primary"]


def _few(names: list[str]) -> str:
    return (
        ", ".join(names) if len(names) <= _MOST_NAMED else f"{names[0]} and {len(names) - 1:,} more"
    )


def _budgets_naming(settings: Settings, agent: str) -> list[str]:
    return [name for name, b in settings.budgets.items() if b.per == "agent" and agent in b.only]


def _references(settings: Settings) -> Iterator[tuple[KeyPath, str, str, str]]:
    """Each key that holds a target: its path, whose it is, a verb and the target."""
    for name, agent in settings.agents.items():
        yield ("agents", name, "chain"), f"agent {name}", "answers with", agent.chain
        if agent.judge:
            path = ("agents", name, "judge", "chain")
            yield path, f"agent {name}'s judge", "asks", agent.judge.chain
    for name, budget in settings.budgets.items():
        if target := budget.when_spent:
            yield ("budgets", name, "when_spent"), f"budget {name}", "falls back to", target


def _targets_of(settings: Settings, item: KeyPath) -> set[str]:
    """The chains, pools and models that go when `item` does."""
    table, name = item
    if table != "providers":
        return {name} if table in ("chains", "pools") else set()
    named = [*settings.listed_models(), *(target for *_, target in _references(settings))]
    models = {
        str(each) for each in map(ModelName.parse, named) if each.id and each.provider == name
    }
    return models | {pool for pool, own in settings.pools.items() if models.issuperset(own.models)}


def _take_models(
    settings: Settings, item: KeyPath, gone: set[str], replacement: str | None, removal: Removal
) -> None:
    is_pool = item[0] == "pools"
    for name, pool in settings.pools.items():
        kept = [model for model in pool.models if model not in gone]
        if kept != pool.models:
            removal.changes["pools", name] = {"models": kept} if kept else None
            fate = f"goes on with {_few(kept)}" if kept else "has no other member, and goes too"
            removal.uses.append(f"Pool {name} {fate}.")
    for name, chain in settings.chains.items():
        if gone.isdisjoint(chain.models):
            continue
        members = settings.members_of(item[1]) if is_pool else []
        kept = [each for old in chain.models for each in (members if old in gone else [old])]
        if kept:
            removal.uses.append(f"Chain {name} goes on with {_few(kept)}.")
        else:
            removal.dependents.append(f"chain {name}")
            then = f", and gets {replacement}" if replacement else ""
            removal.uses.append(f"Chain {name} has no other model{then}.")
        removal.changes["chains", name, "models"] = kept or list(filter(None, [replacement]))


def _take_tools(settings: Settings, server: str, removal: Removal) -> None:
    def is_its(tool: str) -> bool:
        # A server's name may hold dots, and the longest name that fits is the tool's server.
        owners = (name for name in settings.mcp if tool.startswith(f"{name}."))
        return max(owners, key=len, default=None) == server

    for name, agent in settings.agents.items():
        for key, tools in (("tools", agent.tools), ("allow", agent.allow)):
            if any(map(is_its, tools)):
                removal.changes["agents", name, key] = [t for t in tools if not is_its(t)] or None
        if lost := list(filter(is_its, agent.tools)):
            removal.uses.append(f"Agent {name} loses {', '.join(lost)}.")
