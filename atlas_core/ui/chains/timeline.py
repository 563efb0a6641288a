"""What one caller goes through in each kind of trouble, under the saved settings and the draft."""

import math
from collections.abc import Mapping, Sequence

import streamlit as st

from atlas_core.resilience.backoff import worst_case
from atlas_core.simulation.attempter import SimulatedRequest
from atlas_core.simulation.measured import MeasuredLatency
from atlas_core.simulation.simulator import ChainConfig
from atlas_core.simulation.single_call import (
    ASSUMED_DURATION,
    ERRORS_LAST,
    RATE_LIMIT_LASTS,
    CallTrace,
    Trouble,
    trace_call,
)
from atlas_core.ui import format, theme
from atlas_core.ui.chains.markup import Html, across, axis, swatch, tag

_TROUBLES: dict[Trouble, tuple[str, str]] = {
    "errors": ("Errors", f"the first model fails for {ERRORS_LAST:g} s"),
    "rate_limit": ("A rate limit", f"it asks for a pause of {RATE_LIMIT_LASTS:g} s"),
    "hang": ("A hang", "it takes the request and says nothing"),
    "cut_stream": ("A cut stream", "it breaks off in mid-answer"),
    "all_down": ("Everything down", "every model fails"),
}
_METHOD = (
    "One call through Atlas's own retry and fallback code, with every breaker closed. A healthy "
    f"model takes its median time of the last 7 days, or {ASSUMED_DURATION:g} s if it has none."
)
_TICK_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
_MOST_TICKS = 6


def draw(
    saved: ChainConfig | None,
    draft: ChainConfig,
    measured: Mapping[str, MeasuredLatency],
    *,
    numbered: bool = True,
) -> None:
    """`saved` is None for a new chain. A bar is `numbered` by its model's place in the draft."""
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**What a caller goes through**", help=_METHOD, width="stretch")
            streamed = st.toggle("Streamed", True, key="chains.streamed", persist_state="session")
        models = draft.settings.models_of(draft.chain)
        numbers = {model: str(n) for n, model in enumerate(models, 1)} if numbered else {}
        comparing = saved is not None and saved.settings is not draft.settings
        rows, drawn = [], list[CallTrace]()
        for trouble, (title, about) in _TROUBLES.items():
            calls = {"": trace_call(draft, trouble, measured, streamed=streamed)}
            if saved and comparing:
                before = trace_call(saved, trouble, measured, streamed=streamed)
                calls = {"Saved": before, "Draft": calls[""]}
            drawn += calls.values()
            heading = tag("div", "", tag("b", "", title), tag("span", "tune-note", f" {about}"))
            rows.append(tag("section", "", heading, *_compared(calls, numbers), aria_label=title))
        st.html(tag("div", "tune tune-calls", *rows, _legend(drawn)))
        st.caption(_worst_case(draft, len(models)))


def _legend(calls: Sequence[CallTrace]) -> Html:
    kinds = dict.fromkeys(attempt.kind for call in calls for attempt in call.attempts)
    keys = [swatch(theme.kind(kind)) for kind in kinds]
    if any(call.waits for call in calls):
        keys.append(swatch(theme.Look("Wait", theme.NEUTRAL), "tune-dash"))
    if any(call.unanswered_probes for call in calls):
        keys.append(swatch(theme.Look("Unanswered probe", theme.PRIMARY), "tune-ring"))
    return tag("div", "tune-legend", *keys)


def _compared(calls: Mapping[str, CallTrace], numbers: Mapping[str, str]) -> list[Html]:
    """A track for each call, over one axis."""
    span = max(max(call.seconds for call in calls.values()), 0.001)
    first, *others = calls.values()
    if others == [first]:
        calls = {"Both": first}
    step = next((each for each in _TICK_STEPS if span / each < _MOST_TICKS), _TICK_STEPS[-1])
    ticks = [
        (n * step / span, format.duration(n * step)) for n in range(math.ceil(0.95 * span / step))
    ]
    tracks = [
        tag(
            "div",
            "tune-call tune-saved" if name == "Saved" else "tune-call",
            tag("span", "tune-note", name),
            _track(call, span, numbers),
            _outcome(call, numbers),
        )
        for name, call in calls.items()
    ]
    return [*tracks, tag("div", "tune-call", tag("span", ""), axis(ticks))]


def _track(call: CallTrace, span: float, numbers: Mapping[str, str]) -> Html:
    def mark(
        shape: str, began: float, ended: float, words: str, *text: str, style: str = ""
    ) -> Html:
        words += f", from {format.duration(began)} to {format.duration(ended)}"
        place = across(began / span, min(ended, call.seconds) / span)
        return tag("span", shape, *text, style=place + style, title=words)

    marks = []
    for began, ended in call.waits:
        length = tag("i", "", f"{round(ended - began, 1 if ended - began < 10 else 0):g} s")
        marks.append(mark("tune-wait", began, ended, "Wait", length))
    lanes = _lanes(call.attempts)
    for attempt, lane in zip(call.attempts, lanes, strict=True):
        look, number = theme.kind(attempt.kind), numbers.get(attempt.model, "")
        label = tag("i", "", number, tag("u", "", f" {attempt.purpose or ''}"))
        who = [attempt.model if numbers else "Attempt", theme.PURPOSES.get(attempt.purpose or "")]
        words = f"{' '.join(filter(None, who))}: {look.label}"
        words += f" (timeouts.{attempt.code})" if attempt.kind == "timeout" else ""
        style = f"--color:{look.color};--lane:{lane}"
        marks.append(mark("tune-attempt", attempt.began, attempt.ended, words, label, style=style))
    for began, ended in call.unanswered_probes:
        marks.append(mark("tune-probe", began, ended, "Unanswered probe"))
    return tag("div", "tune-track", *marks, style=f"--lanes:{max(lanes, default=0) + 1}")


def _lanes(attempts: Sequence[SimulatedRequest]) -> list[int]:
    """For each attempt the first lane that is free, so that a hedge lies under what it races."""
    busy_until: dict[int, float] = {}
    lanes = []
    for attempt in attempts:
        free = (lane for lane, end in busy_until.items() if end <= attempt.began)
        lanes.append(next(free, len(busy_until)))
        busy_until[lanes[-1]] = attempt.ended
    return lanes


def _outcome(call: CallTrace, numbers: Mapping[str, str]) -> Html:
    seconds, attempts = format.duration(call.seconds), format.plural(len(call.attempts), "attempt")
    if call.model is None:
        verdict = f"No end after {seconds}" if call.unfinished else f"Error after {seconds}"
        return tag("span", "tune-outcome", tag("b", "tune-bad", verdict), f" {attempts}")
    by = f"model {numbers[call.model]}" if call.model in numbers else call.model
    detail = f" by {by}" if numbers else f" {attempts}"
    return tag("span", "tune-outcome", tag("b", "", f"Answered in {seconds}"), detail)


def _worst_case(config: ChainConfig, models: int) -> str:
    chain = config.settings.chain_for(config.chain)
    worst = worst_case(chain.retry, chain.timeouts, models)
    return (
        f"At worst a call makes {format.plural(worst.attempts, 'attempt')}, with "
        f"{format.duration(worst.failing_fast)} of backoff. If every model hangs, a call that is "
        f"not streamed fails within {format.duration(worst.hanging)}."
    )
