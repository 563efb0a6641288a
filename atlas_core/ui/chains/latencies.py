"""The timeouts and the hedge's moment, over each model's measured latencies."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import streamlit as st

from atlas_core.records.histogram import Histogram, seconds_of
from atlas_core.settings import TimeoutSettings
from atlas_core.simulation.measured import MeasuredLatency, slower_than
from atlas_core.simulation.simulator import ChainConfig
from atlas_core.ui import format, notices, theme
from atlas_core.ui.chains.markup import Html, across, axis, changed, swatch, tag

_SHORTEST, _LONGEST = 0.05, 7200.0
_TICKS = (0.1, 1, 10, 60, 600, 3600)
_HEDGE = theme.Look("Hedge", theme.WARNING)
_TIMEOUT = theme.Look("Timeout", theme.kind("timeout").color)
_DEADLINE = theme.Look("Deadline", theme.BAD)


class _Distribution(NamedTuple):
    """One of a model's two histograms."""

    title: str
    attribute: str
    noun: str
    timeout: str
    cut_off: Callable[[MeasuredLatency, TimeoutSettings], int]


_START = _Distribution(
    "First token of a stream",
    "first_token",
    "stream",
    "first_token",
    MeasuredLatency.starts_cut_off,
)
_END = _Distribution(
    "Whole answer", "duration", "answer", "response", MeasuredLatency.answers_cut_off
)


def draw(saved: ChainConfig, draft: ChainConfig, measured: Mapping[str, MeasuredLatency]) -> None:
    """A row for each model of `measured` that has answered."""
    known = {model: own for model, own in measured.items() if own.duration.count}
    purpose = "Over the good answers of the last 7 days, in any chain."
    with notices.card("Timeouts and hedging", purpose):
        heads = [_head(measure, saved, draft) for measure in (_START, _END)]
        rows = [tag("div", "tune-pair", *heads)]
        for model, own in known.items() or [next(iter(measured.items()))]:
            cells = (_cell(measure, model, own, saved, draft) for measure in (_START, _END))
            pair = tag("div", "tune-pair", *cells)
            rows.append(tag("section", "", tag("b", "tune-name", model), pair, aria_label=model))
        keys = [swatch(look, "tune-tick") for look in (_HEDGE, _TIMEOUT, _DEADLINE)]
        if saved.settings is not draft.settings:
            keys.append(swatch(theme.Look("As saved", theme.NEUTRAL), "tune-tick tune-was"))
        st.html(tag("div", "tune tune-latencies", *rows, tag("div", "tune-legend", *keys)))
        if not known:
            st.caption("No answers in that time. Each model's latencies appear with its first.")
        elif missing := len(measured) - len(known):
            st.caption(f"{format.plural(missing, 'more model')} gave no answer in that time.")


def _head(measure: _Distribution, saved: ChainConfig, draft: ChainConfig) -> Html:
    values = (format.duration(getattr(_timeouts(each), measure.timeout)) for each in (saved, draft))
    limit = tag("span", "tune-note", " timeout ", changed(*values))
    return tag("div", "", tag("b", "", measure.title), limit)


def _cell(
    measure: _Distribution, model: str, own: MeasuredLatency, saved: ChainConfig, draft: ChainConfig
) -> Html:
    histogram: Histogram = getattr(own, measure.attribute)
    before, after = (_moments(measure, model, own, chain) for chain in (saved, draft))
    lines = [_line(look, at, "tune-was") for look, at in before.items() if after.get(look) != at]
    lines += [_line(look, at, "") for look, at in after.items()]
    bars = _bars(histogram, min(after[_TIMEOUT], after[_DEADLINE]))
    ticks = axis((_place(seconds), format.duration(seconds)) for seconds in _TICKS)
    notes = []
    if histogram.count:
        counts = [measure.cut_off(own, _timeouts(chain)) for chain in (saved, draft)]
        was, now = (f"up to {count:,}" if count else "none" for count in counts)
        words = f" of {format.plural(histogram.count, measure.noun)}"
        words += f" (saved: {was})" if was != now else ""
        lost = tag("b", "tune-bad" if counts[1] else "", now)
        notes.append(tag("div", "", "Cuts off ", lost, words))
        # A stream that is writing is not hedged, however long its whole answer takes.
        if (hedge := after.get(_HEDGE)) and (measure is _START or not own.first_token.count):
            slower = slower_than(histogram, hedge)
            words = f"Hedges after {format.duration(hedge)}; {slower:,} took longer"
            notes.append(tag("div", "", words))
    elif own.duration.count:
        notes.append(tag("div", "", "No streams"))
    plot = tag("div", "tune-plot", *bars, *lines)
    return tag("div", "", plot, ticks, tag("div", "tune-small", *notes))


def _moments(
    measure: _Distribution, model: str, own: MeasuredLatency, chain: ChainConfig
) -> dict[theme.Look, float]:
    """When Atlas acts on an attempt that is still silent."""
    timeouts = _timeouts(chain)
    moments = {_TIMEOUT: getattr(timeouts, measure.timeout), _DEADLINE: timeouts.deadline}
    if model in chain.settings.models_of(chain.chain):
        hedge = own.hedged_after(chain, model, streamed=measure is _START)
        if hedge and hedge < min(moments.values()):
            moments[_HEDGE] = hedge
    return moments


def _timeouts(config: ChainConfig) -> TimeoutSettings:
    return config.settings.chain_for(config.chain).timeouts


def _bars(histogram: Histogram, limit: float) -> list[Html]:
    tallest = max(histogram.bins.values(), default=1)
    bars = []
    for number, count in sorted(histogram.bins.items()):
        start, end = (seconds_of(number + half) for half in (-0.5, 0.5))
        # By the square root, so that a few slow answers show beside thousands of quick ones.
        style = across(_place(start), _place(end)) + f"height:{math.sqrt(count / tallest):.0%}"
        title = f"{count:,} at about {format.duration(seconds_of(number))}"
        shape = "tune-bar tune-late" if end > limit else "tune-bar"
        bars.append(tag("span", shape, style=style, title=title))
    return bars


def _line(look: theme.Look, seconds: float, css_class: str) -> Html:
    style = f"{across(_place(seconds))}--color:{look.color}"
    title = f"{look.label}: {format.duration(seconds)}"
    return tag("span", f"tune-line {css_class}", style=style, title=title)


def _place(seconds: float) -> float:
    """A share of the logarithmic axis."""
    share = math.log(max(seconds, _SHORTEST) / _SHORTEST) / math.log(_LONGEST / _SHORTEST)
    return min(share, 1.0)
