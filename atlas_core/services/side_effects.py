"""What a change of the settings does to what no revision holds, such as the keys."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping

from atlas_core.providers.endpoint import resolve
from atlas_core.records.keys import GatewayKey
from atlas_core.settings import Settings


def on_agents(renames: Mapping[str, str]) -> Iterator[str]:
    """A sentence for each agent that gets an earlier name back."""
    for old, new in renames.items():
        yield (
            f"Agent {old} gets the name {new} back. Its conversations, gateway keys and spend "
            f"follow. Programs must ask for {new}."
        )


def on_gateway_keys(
    before: Settings, after: Settings, keys: Iterable[GatewayKey], renamed: Collection[str]
) -> Iterator[str]:
    """A sentence for each key that loses or regains a chain or an agent, or loses its budget."""
    for key in keys:
        had, has = _allowed(before, key, renamed), _allowed(after, key, renamed)
        if lost := " and ".join(each for each in had if each not in has):
            yield (
                f"Gateway key {key.name} is for {lost}, and its clients will get 404. "
                "Make them a new key on the Gateway page first."
            )
        if gained := " and ".join(each for each in has if each not in had):
            yield f"Gateway key {key.name} was made for an earlier {gained}, and may use this too."
        if _has_budget(before, key.name) and not _has_budget(after, key.name):
            yield f"Gateway key {key.name} will have no budget of its own."


def on_provider_keys(
    before: Settings, after: Settings, stored: Mapping[tuple[str, str], str]
) -> Iterator[str]:
    """A sentence for each provider that gets a key which was typed earlier, and lay unused."""

    def stored_key_address(settings: Settings, name: str) -> str | None:
        if name not in settings.providers:
            return None
        endpoint = resolve(name, settings.providers[name], os.environ, stored)
        return endpoint.base_url if endpoint.key and not endpoint.key_variable else None

    for name in after.providers:
        address = stored_key_address(after, name)
        if address and address != stored_key_address(before, name):
            yield (
                f"Provider {name} will use the key that is stored for {address}. "
                "You can remove that key on the Providers page."
            )


def _allowed(settings: Settings, key: GatewayKey, renamed: Collection[str]) -> list[str]:
    chains = [f"chain {name}" for name in key.chains if name in settings.chains]
    agents = (name for name in key.agents if name not in renamed)
    return chains + [f"agent {name}" for name in agents if name in settings.all_agents]


def _has_budget(settings: Settings, key: str) -> bool:
    budgets = settings.budgets.values()
    return any(each.per == "key" and (key in each.only or not each.only) for each in budgets)
