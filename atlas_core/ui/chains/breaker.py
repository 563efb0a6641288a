"""The breaker's three states, with the thresholds in force on the arrows between them."""

from collections.abc import Callable, Sequence

import streamlit as st

from atlas_core.common.model_name import ModelName
from atlas_core.settings import BreakerSettings, Settings
from atlas_core.ui import format, notices, theme
from atlas_core.ui.chains.markup import Html, changed, tag
from atlas_core.ui.text import literal

_STATES = {
    "closed": ("Closed", "Calls go through"),
    "open": ("Open", "Calls skip the model"),
    "half_open": ("Half-open", "One call probes it"),
}
_WRITTEN: dict[str, Callable[[float], str]] = {
    "failure_threshold": format.count,
    "failure_rate": format.percent,
    "min_calls": format.count,
}


def draw(saved: Settings, draft: Settings, models: Sequence[str]) -> None:
    """A diagram for each set of values that applies to `models`. With none, the shared values."""
    groups: dict[str, list[str]] = {}
    for provider in _providers(models) or [""]:
        values = repr([each.breaker_for(provider) for each in (saved, draft)])
        groups.setdefault(values, []).append(provider)
    with notices.card("Breaker", "When Atlas stops asking a failing model, and when it goes back."):
        for providers in groups.values():
            title = f"Models of {', '.join(providers)}" if len(groups) > 1 else ""
            diagram = _diagram(saved.breaker_for(providers[0]), draft.breaker_for(providers[0]))
            st.html(tag("div", "tune tune-breakers", tag("b", "tune-name", title), diagram))
        sources(draft, models or list(draft.providers))


def sources(settings: Settings, models: Sequence[str]) -> None:
    """Say where the breaker values of `models` come from."""
    sentences = ["All chains share these values."]
    for provider, names in own_keys(settings, models).items():
        own = settings.breaker_for(provider)
        values = ", ".join(f"{name} = {getattr(own, name):g}" for name in names)
        sentences.append(f"Provider {provider} sets its own for its models: {values}.")
    st.caption(literal(" ".join(sentences)))


def own_keys(settings: Settings, models: Sequence[str]) -> dict[str, list[str]]:
    """The breaker keys that the providers of `models` set themselves."""
    known = settings.all_providers
    given = {p: known[p].breaker.model_fields_set for p in _providers(models) if p in known}
    return {
        provider: [name for name in BreakerSettings.model_fields if name in names]
        for provider, names in given.items()
        if names
    }


def _providers(models: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(ModelName.parse(model).provider for model in models))


def _diagram(saved: BreakerSettings, draft: BreakerSettings) -> Html:
    def value(name: str) -> Html:
        written = _WRITTEN.get(name, format.duration)
        return changed(*(written(getattr(each, name)) for each in (saved, draft)))

    def arrow(area: str, *words: str) -> Html:
        return tag("div", f"tune-arrow tune-{area}", tag("span", "", *words))

    closed, opened, half_open = (
        tag(
            "div",
            f"tune-state tune-{name}",
            tag("b", "", title),
            tag("div", "tune-note", meaning),
            style=f"--color:{theme.state(name).color}",
        )
        for name, (title, meaning) in _STATES.items()
    )
    trip = [value("failure_threshold"), " failed calls in a row, or ", value("failure_rate")]
    trip += [" of at least ", value("min_calls"), " in ", value("window")]
    probe = ["after ", value("reset_timeout")]
    if 0 < draft.last_resort_probe < draft.reset_timeout:
        probe += [", or ", value("last_resort_probe"), " if no other model is left"]
    return tag(
        "div",
        "tune-breaker",
        closed,
        arrow("trip", *trip),
        opened,
        arrow("retry", *probe),
        half_open,
        arrow("reopen", "the probe fails"),
        arrow("close", "the probe is answered"),
    )
