"""Suggest settings: a search in the background, its trade-off, and its winner."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from atlas_core.access import Role
from atlas_core.simulation.parameters import Overrides, current_values
from atlas_core.simulation.scenario import Scenario, shipped
from atlas_core.simulation.search import OBJECTIVES, Score, Suggestion, Trial, suggest
from atlas_core.simulation.simulator import ChainConfig
from atlas_core.simulation.workers import BackgroundSearch
from atlas_core.ui import charts, format, notices, save, session, sliders, theme
from atlas_core.ui.lab import controls
from atlas_core.ui.lab.experiment import Experiment, workers
from atlas_core.ui.text import literal

_SEARCH = "lab.search"
_USUAL = ("outage", "hang", "total-outage")
#: For each objective: its figure's name, its attribute of a score, and how it is written.
_FIGURES: dict[str, tuple[str, str, Callable[[Any], str]]] = {
    "answered": ("Answered", "answered", format.percent),
    "p95": ("p95 wait (s)", "p95", format.duration),
    "p99": ("p99 wait (s)", "p99", format.duration),
    "cost": ("USD per 1,000 requests", "cost", format.money),
    "first": ("Answered by the first model", "on_first", format.percent),
}


@dataclass(frozen=True, slots=True)
class _Started:
    config: ChainConfig
    search: BackgroundSearch[Suggestion]


def draw(draft: save.Draft, experiment: Experiment) -> None:
    """The card with the search's form, its progress or its result."""
    started: _Started | None = st.session_state.get(_SEARCH)
    purpose = (
        "Search for settings that lose no answers in any scenario, and leave a healthy first "
        "model its work."
    )
    with notices.card("Suggest settings", purpose), notices.reported():
        if started and not started.search.outcome.done():
            _progress(started.search)
            return
        _form(experiment)
        # A suggestion is about one chain under one revision of the settings.
        if started and not started.search.cancelled and _same(started.config, experiment.config):
            _result(draft, experiment.config, started.search.outcome.result())


def _same(one: ChainConfig, other: ChainConfig) -> bool:
    return (one.chain, one.settings.to_dict()) == (other.chain, other.settings.to_dict())


def _form(experiment: Experiment) -> None:
    def kept(*name: object) -> dict[str, Any]:
        """The form is not drawn during a search, and must come back as it was left."""
        return {"key": ".".join(map(str, (_SEARCH, *name))), "persist_state": "session"}

    replaying = experiment.name not in shipped()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        objective = st.selectbox(
            "Objective",
            list(OBJECTIVES),
            format_func=lambda name: OBJECTIVES[name].label,
            width=220,
            **kept("objective"),
        )
        names = st.multiselect(
            "Across",
            list(dict.fromkeys([experiment.name, *shipped()])),
            [experiment.name, "outage", "hang"]
            if replaying
            else list(dict.fromkeys([experiment.name, *_USUAL])),
            **kept("across", experiment.name),
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        go_ahead = st.button("Suggest settings", icon=":material/auto_awesome:", disabled=not names)
        timeouts = st.toggle(
            "Tune timeouts and “Hedge after” too",
            replaying,
            help="They stay well above what a healthy model needs in these scenarios. "
            "Leave it off if your real answers take longer than theirs.",
            **kept("timeouts", replaying),
        )
    if go_ahead:
        environments = [
            experiment.environment if name == experiment.name else Scenario.load(name)
            for name in names
        ]
        search = workers().start(
            partial(suggest, experiment.config, environments, objective, timeouts=timeouts)
        )
        st.session_state[_SEARCH] = _Started(experiment.config, search)
        st.rerun()


@st.fragment(run_every=0.7)
def _progress(search: BackgroundSearch[Suggestion]) -> None:
    session.authorize(Role.OPERATOR)
    if search.outcome.done():
        st.rerun()
    st.progress(search.done, "Stopping" if search.cancelled else "Trying settings")
    st.button("Cancel", on_click=search.cancel, disabled=search.cancelled)


def _result(draft: save.Draft, config: ChainConfig, found: Suggestion) -> None:
    words, chart = st.columns([2, 3])
    with chart:
        charts.show(
            _trade_off(found), key="lab.trade_off", alt="Each setting that was tried in full"
        )
    with words:
        if found.best is None or not found.confirmed:
            why = (
                "The best of them did not hold up on fresh seeds."
                if found.best
                else "None did enough better without losing answers."
            )
            tried = found.tried
            detail = f"{tried} others were tried. {why}" if tried else "They leave nothing to gain."
            st.info(f"Nothing beats the saved settings. {detail}")
            return
        was, now = _before_and_after(found, found.objective)
        confirmed = f"confirmed on {len(found.checks)} seeds that the search did not use"
        st.success(
            literal(f"{OBJECTIVES[found.objective].label}: from {was} to {now}, {confirmed}.")
        )
        saved = current_values(config)
        st.markdown(
            "\n".join(
                f"- {sliders.label(parameter)}: "
                f"{sliders.written(parameter, saved[parameter])} → "
                f"**{sliders.written(parameter, value)}**"
                for parameter, value in found.best.overrides.items()
            )
        )
        others = {name: _before_and_after(found, name) for name in _FIGURES}
        effects = [
            f"{_FIGURES[name][0].removesuffix(' (s)')}: from {was} to {now}."
            for name, (was, now) in others.items()
            if name != found.objective and was != now
        ]
        if effects:
            st.caption(literal(" ".join(["It also changes these.", *effects])))
        move = partial(controls.move_to, draft, config, found.best.overrides)
        st.button("Use as the draft", type="primary", on_click=move)


def _before_and_after(found: Suggestion, objective: str) -> tuple[str, ...]:
    _, attribute, write = _FIGURES[objective]
    sides = (
        [getattr(score, attribute) for score in side] for side in zip(*found.checks, strict=True)
    )
    return tuple(write(None if None in values else fmean(values)) for values in sides)


def _trade_off(found: Suggestion) -> go.Figure:
    across, up = (
        ("p95", found.objective)
        if found.objective in ("answered", "first")
        else (found.objective, "answered")
    )
    figure = charts.figure(
        height=280,
        xaxis={"title": {"text": _FIGURES[across][0]}},
        yaxis={"title": {"text": _FIGURES[up][0]}, "tickformat": ".1%", "rangemode": "normal"},
    )

    def values(scores: list[Score], objective: str) -> list[float]:
        return [getattr(score, _FIGURES[objective][1]) for score in scores]

    groups: list[tuple[str, list[Trial], str, int]] = [
        ("Tried", list(found.trials[1:]), theme.translucent(theme.NEUTRAL, 0.6), 8),
        ("Saved", [found.trials[0]], theme.PRIMARY, 14),
        ("Suggested", [found.best] if found.best and found.confirmed else [], theme.GOOD, 14),
    ]
    for name, trials, color, size in groups:
        scores = [trial.score for trial in trials]
        figure.add_scatter(
            x=values(scores, across),
            y=values(scores, up),
            mode="markers",
            name=name,
            marker={"color": color, "size": size},
            hovertext=[_describe(trial.overrides) for trial in trials],
        )
    return figure


def _describe(overrides: Overrides) -> str:
    return "<br>".join(
        f"{sliders.label(parameter)}: {sliders.written(parameter, value)}"
        for parameter, value in overrides.items()
    )
