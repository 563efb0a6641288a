"""Making a gateway key with its budget, for the command line and the dashboard."""

from collections.abc import Mapping, Sequence
from typing import Any

from atlas_core.errors import ChainNotFoundError
from atlas_core.settings import Settings
from atlas_core.store.database import Database
from atlas_core.store.gateway_keys import GatewayKeys
from atlas_core.store.settings import SettingsHistory


def issue_key(
    db: Database,
    name: str,
    *,
    chains: Sequence[str] = (),
    budget: Mapping[str, Any] | None = None,
    author: str,
) -> str:
    """Returns the key. `budget` holds keys of a budget's table, such as `usd` and `period`."""
    keys, history = GatewayKeys(db), SettingsHistory(db)
    keys.check_name(name)
    revision = history.latest_number()
    settings = history.get(revision).settings if revision else Settings()
    for chain in chains:
        if chain not in settings.chains:
            raise ChainNotFoundError(chain, list(settings.chains))
    if budget:
        # Before the key, which must never exist without it.
        table = {**budget, "per": "key", "only": [name]}
        changed = settings.edited({("budgets", _budget_name(name)): table})
        history.save(changed, author=author, base=revision, note=f"Budget of key {name}")
    return keys.create(name, chains=chains, author=author)


def keeping_key_budgets(db: Database, settings: Settings, in_force: Settings) -> Settings:
    """`settings`, with each active key's own budget from `in_force` that they leave out.

    No settings hold the keys, so a file or an old revision would otherwise leave one uncapped.
    """
    tables = in_force.to_dict().get("budgets", {})
    names = (_budget_name(key.name) for key in GatewayKeys(db).active())
    missing = [name for name in names if name in tables and name not in settings.budgets]
    return settings.edited({("budgets", name): tables[name] for name in missing})


def describe_budgets(settings: Settings, name: str) -> str:
    """The caps on a key in words, such as "$5 per day"; empty where it has none."""
    described = []
    for budget in settings.budgets.values():
        if budget.per == "key" and (name in budget.only or not budget.only):
            caps = [] if budget.usd is None else [f"${budget.usd:,.10g}"]
            caps += [] if budget.tokens is None else [f"{budget.tokens:,} tokens"]
            described.append(f"{' and '.join(caps)} per {budget.period}")
    return "; ".join(described)


def _budget_name(key: str) -> str:
    return f"key {key}"
