"""The saved settings beside the draft, on the same arrivals and the same providers."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import streamlit as st

from atlas_core.simulation.report import Report
from atlas_core.ui import charts, format, notices, theme
from atlas_core.ui.lab import figures
from atlas_core.ui.lab.experiment import Experiment, report
from atlas_core.ui.text import literal


class _Measure(NamedTuple):
    label: str
    attribute: str
    write: Callable[[Any], str]
    help: str
    more_is_better: bool = False


_WAIT = "Until the whole answer, the error or the caller's leaving, over all requests."
_STATES = ("closed", "half_open", "open", "stalled")
_MEASURES = (
    _Measure("Answered", "share_answered", format.percent, "Of all requests.", more_is_better=True),
    _Measure("p50 wait", "p50", format.duration, _WAIT),
    _Measure("p95 wait", "p95", format.duration, _WAIT),
    _Measure("p99 wait", "p99", format.duration, _WAIT),
    _Measure("Attempts per request", "attempts_per_request", "{:.2f}".format, "On average."),
    _Measure("Sent to a failing model", "failed_attempts", format.count, "Attempts that failed."),
    _Measure(
        "Time to recover",
        "recovery",
        format.duration,
        "From the end of the first model's fault until it answers again.",
    ),
    _Measure(
        "Cost",
        "cost",
        format.money,
        "Probes, and attempts that were cut or closed, are billed too.",
    ),
)


def draw(experiment: Experiment) -> None:
    """The card with the draft's figures and both timelines."""
    with notices.reported():
        saved = report(experiment, experiment.config)
        draft = report(experiment, experiment.draft)
        traffic = f"{format.plural(saved.requests, 'request')} in {format.duration(saved.duration)}"
        hint = "Move a slider to compare."
        if experiment.draft is not experiment.config:
            hint = "The draft's figures, against the saved."
        with notices.card("Saved beside draft", literal(f"{traffic}. {hint}")):
            # Columns stack on a phone, and these stay in pairs there.
            for four in (_MEASURES[:4], _MEASURES[4:]):
                for column, pair in zip(st.columns(2), (four[:2], four[2:]), strict=True):
                    for cell, measure in zip(column.columns(2, wrap=False), pair, strict=True):
                        with cell:
                            _metric(measure, saved, draft)
            alt = "Outcomes, waits and breaker states over time, saved and draft"
            if notes := _notes(draft):
                st.caption(literal(notes))
            charts.show(figures.timelines(saved, draft), key="lab.timelines", alt=alt)
            requests = " ".join(map(theme.badge, figures.OUTCOMES.values()))
            states = (theme.badge(theme.state(name)) for name in _STATES)
            st.markdown(f":small[Requests {requests} &nbsp; Breakers {' '.join(states)}]")


def _notes(run: Report) -> str:
    notes, extra = [], run.extra
    if len(run.first_entry) > 1:
        notes.append("Every member of the first pool counts as the first model in this chart.")
    if run.gave_up:
        notes.append(f"{format.plural(run.gave_up, 'caller')} gave up waiting.")
    if extra.resumes:
        tries = format.plural(extra.resumes, "attempt")
        notes.append(f"{extra.resumes_completed:,} of {tries} to resume a stream completed it.")
    return " ".join(notes)


def _metric(measure: _Measure, saved: Report, draft: Report) -> None:
    was: float | Decimal | None = getattr(saved, measure.attribute)
    now: float | Decimal | None = getattr(draft, measure.attribute)
    before, after = measure.write(was), measure.write(now)
    color: Any = "gray"
    arrow: Any = "off"
    if before != after and was is not None and now is not None:
        color = "green" if (now > was) == measure.more_is_better else "red"
        arrow = "up" if now > was else "down"
    st.metric(
        measure.label,
        literal(after),
        "as saved" if before == after else literal(f"from {before}"),
        delta_color=color,
        delta_arrow=arrow,
        help=measure.help,
    )
