"""The settings that the lab can change, and the values that it tries for each."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from atlas_core.common.model_name import ModelName
from atlas_core.settings import Settings
from atlas_core.settings.base import Table
from atlas_core.simulation.simulator import ChainConfig

#: None leaves a setting out.
Value = float | bool | None


class Parameter(NamedTuple):
    """One setting. The table "chain" holds the chain's own keys."""

    table: Literal["retry", "hedging", "timeouts", "breaker", "chain"]
    name: str
    steps: tuple[Value, ...]


_TIMEOUTS = (1, 2, 3, 5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 300, 600)
HEDGING = Parameter("hedging", "enabled", (False, True))
HEDGE_AFTER = Parameter("hedging", "after", (None, 0.5, 1, 2, 3, 5, 8, 10, 15, 20, 30, 60, 120))
PARAMETERS = (
    Parameter("retry", "max_attempts", (1, 2, 3, 4, 5, 6, 8, 10, 15)),
    Parameter("retry", "attempts_before_fallback", (1, 2, 3, 4, 5)),
    Parameter("retry", "base_delay", (0.1, 0.25, 0.5, 1, 2, 4, 8)),
    Parameter("retry", "max_delay", (1, 2, 5, 10, 20, 30, 60, 120)),
    Parameter("retry", "jitter", (0, 0.25, 0.5, 1, 2, 4, 8, 15)),
    Parameter("retry", "budget", (0, 0.05, 0.1, 0.2, 0.5, 1, 2)),
    HEDGING,
    Parameter("hedging", "max_share", (0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)),
    HEDGE_AFTER,
    Parameter("chain", "resume_streams", (False, True)),
    Parameter("timeouts", "response", _TIMEOUTS),
    Parameter("timeouts", "first_token", _TIMEOUTS),
    Parameter("timeouts", "idle", _TIMEOUTS),
    Parameter("timeouts", "deadline", (10, 30, 60, 120, 300, 600, 900, 1800)),
    Parameter("breaker", "failure_threshold", (1, 2, 3, 5, 8, 12, 20, 50)),
    Parameter("breaker", "failure_rate", (0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1)),
    Parameter("breaker", "reset_timeout", (2, 5, 10, 20, 30, 60, 120, 300)),
    Parameter("breaker", "last_resort_probe", (0, 1, 2, 5, 10, 30)),
)

#: Values in place of the saved ones.
Overrides = Mapping[Parameter, Value]


def current_values(config: ChainConfig) -> dict[Parameter, Value]:
    """What applies to the chain; for the breaker, to its first model."""
    chain = config.settings.chain_for(config.chain)
    first = ModelName.parse(config.settings.models_of(config.chain)[0])
    tables: dict[str, Table] = {
        "chain": chain,
        "retry": chain.retry,
        "hedging": chain.hedging,
        "timeouts": chain.timeouts,
        "breaker": config.settings.breaker_for(first.provider),
    }
    return {each: getattr(tables[each.table], each.name) for each in PARAMETERS}


def key_of(settings: Settings, chain: str | None, parameter: Parameter) -> tuple[str, ...]:
    """The key that sets the parameter for a chain; for the breaker, for its first model.

    With no chain, it is the global key.
    """
    table, name, _ = parameter
    if chain and table != "breaker":
        return ("chains", chain, name) if table == "chain" else ("chains", chain, table, name)
    if chain and chain in settings.chains:
        provider = ModelName.parse(settings.models_of(chain)[0]).provider
        if name in settings.all_providers[provider].breaker.model_fields_set:
            return ("providers", provider, table, name)
    return (table, name)


def edits(settings: Settings, chain: str, overrides: Overrides) -> dict[tuple[str, ...], Any]:
    """The keys to set, so that `overrides` apply to the chain and to as little else as can be."""
    changes: dict[tuple[str, ...], Any] = {}
    own = settings.chains.get(chain)
    for (table, name, _), value in overrides.items():
        if table == "chain":
            if own:
                changes["chains", chain, name] = value
        elif table == "breaker":
            changes[table, name] = value
            for model in settings.models_of(chain) if own or chain in settings.pools else ():
                provider = ModelName.parse(model).provider
                if name in settings.all_providers[provider].breaker.model_fields_set:
                    changes["providers", provider, table, name] = value
        else:
            if own:
                changes["chains", chain, table, name] = value
            # A chain cannot unset what the global table sets.
            if not own or value is None:
                changes[table, name] = value
    return changes


def with_overrides(config: ChainConfig, overrides: Overrides) -> ChainConfig:
    """A copy of `config` to which `overrides` apply."""
    changes = edits(config.settings, config.chain, overrides)
    return replace(config, settings=config.settings.edited(changes))
