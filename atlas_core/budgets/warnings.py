"""What is valid in the settings, but will not work as its author probably expects."""

from collections.abc import Iterator

from atlas_core.budgets.admission import LEAST_OUTPUT_TOKENS, Demand, fits
from atlas_core.budgets.caps import Cap
from atlas_core.common.model_name import ModelName
from atlas_core.providers.endpoint import resolve
from atlas_core.providers.prices import ModelFacts, model_facts
from atlas_core.records.keys import GatewayKey
from atlas_core.settings import BudgetSettings, Settings


def budget_warnings(settings: Settings) -> list[str]:
    """Sentences in plain text, to show when the settings are checked or saved."""
    return [*_unpriced(settings), *_ineffective(settings), *_same_models(settings)]


def key_warnings(settings: Settings, key: GatewayKey) -> list[str]:
    """Why calls with this gateway key would be refused, even with nothing spent."""
    chains = [name for name in key.chains or settings.chains if name in settings.chains]
    found = [f"Its chain {name} no longer exists." for name in key.chains if name not in chains]
    chains += [
        settings.all_agents[name].chain for name in key.agents if name in settings.all_agents
    ]
    models = {model for chain in chains for model in settings.models_of(chain)}
    for name, budget in settings.budgets.items():
        if budget.per != "key" or budget.when_spent or key.name not in (budget.only or [key.name]):
            continue
        cap = Cap(name, budget, key.name)
        least = [Demand.of(_facts(settings, each), 1, LEAST_OUTPUT_TOKENS, 0) for each in models]
        usable = [demand.most for demand in least if demand.priced or budget.usd is None]
        if least and not usable:
            found.append(
                f"Budget “{name}” refuses its calls: it caps dollars, and none of the models has "
                "a price. Set prices on the Providers page, or cap tokens."
            )
        elif least and not any(fits(need, cap) for need in usable):
            found.append(
                f"Budget “{name}” is too small: a call needs room for {LEAST_OUTPUT_TOKENS:,} "
                "tokens of output, unless it sets a lower limit. Raise it on the Budgets page."
            )
    return found


def _unpriced(settings: Settings) -> Iterator[str]:
    budgets_of: dict[str, list[str]] = {}
    for name, budget in settings.budgets.items():
        if budget.usd is not None:
            for model in _models_under(settings, budget):
                budgets_of.setdefault(model, []).append(name)
    for model, names in budgets_of.items():
        if not _facts(settings, model).priced:
            caps = "cap of budget" if len(names) == 1 else "caps of budgets"
            yield (
                f"{model} is unpriced, so it is skipped under the dollar {caps} "
                f"{', '.join(names)}. Give the model an input_price and an output_price (0 if it "
                "is free)."
            )


def _ineffective(settings: Settings) -> Iterator[str]:
    for name, budget in settings.budgets.items():
        if budget.tokens and budget.tokens <= LEAST_OUTPUT_TOKENS:
            yield (
                f"Budget {name} refuses every call that sets no output limit, as such a call "
                f"needs room for {LEAST_OUTPUT_TOKENS:,} tokens of output."
            )
        for agent in budget.only if budget.per == "agent" else ():
            if agent not in settings.all_agents:
                yield f"Budget {name} is for agent {agent!r}, and there is no agent of that name."


def _same_models(settings: Settings) -> Iterator[str]:
    for name, budget in settings.budgets.items():
        if not budget.when_spent:
            continue
        instead = settings.models_of(budget.when_spent)
        for target in sorted(_chains_of_agents(settings, budget)):
            models = settings.models_of(target)
            first = settings.members_of(settings.chain_for(target).models[0])
            if instead == models or set(instead) <= set(first):
                yield (
                    f"Once budget {name} is spent, calls to {target} are refused: its when_spent, "
                    f"{budget.when_spent}, would go on paying the same model."
                )


def _chains_of_agents(settings: Settings, budget: BudgetSettings) -> set[str]:
    return {
        agent.chain
        for name, agent in settings.all_agents.items()
        if budget.per != "agent" or not budget.only or name in budget.only
    }


def _models_under(settings: Settings, budget: BudgetSettings) -> list[str]:
    targets = [] if budget.per == "agent" else [*settings.chains, *settings.pools]
    for name, agent in settings.all_agents.items():
        if budget.per != "agent" or not budget.only or name in budget.only:
            targets += [agent.chain, agent.judge.chain] if agent.judge else [agent.chain]
    models = (model for target in targets for model in settings.models_of(target))
    return list(dict.fromkeys(models))


def _facts(settings: Settings, model: str) -> ModelFacts:
    name, model_id = ModelName.parse(model)
    provider = settings.all_providers[name]
    endpoint = resolve(name, provider, {}, {})
    return model_facts(endpoint, model_id, provider.models.get(model_id))
