"""The saved settings beside the draft, on the same arrivals and the same providers."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import streamlit as st

from atlas_core.simulation.knobs import Tuning, tuned
from atlas_core.simulation.report import Report
from atlas_core.ui import charts, format, notices, theme
from atlas_core.ui.lab import figures
from atlas_core.ui.lab.bench import Bench, report
from atlas_core.ui.text import literal


class _Measure(NamedTuple):
    label: str
    attribute: str
    write: Callable[[Any], str]
    help: str
    more_is_better: bool = False


_WAIT = "Until the whole answer or the error, over all requests."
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
        "From the first model's healing until it answers again.",
    ),
    _Measure("Cost", "cost", format.money, "Cut and timed-out attempts are billed too."),
)


def draw(bench: Bench, tuning: Tuning) -> None:
    with notices.reported():
        saved = report(bench, bench.subject)
        draft = report(bench, tuned(bench.subject, tuning))
        traffic = f"{format.plural(saved.requests, 'request')} in {format.duration(saved.duration)}"
        hint = "The draft's figures, against the saved." if tuning else "Move a slider to compare."
        with notices.card("Saved beside draft", literal(f"{traffic}. {hint}")):
            for row in (_MEASURES[:4], _MEASURES[4:]):
                for column, measure in zip(st.columns(4), row, strict=True):
                    with column:
                        _metric(measure, saved, draft)
            alt = "Outcomes, waits and breaker states over time, saved and draft"
            charts.show(figures.timelines(saved, draft), key="lab.timelines", alt=alt)
            looks = [*figures.OUTCOMES.values(), theme.state("open"), theme.state("half_open")]
            st.caption(" ".join(map(theme.badge, looks)))


def _metric(measure: _Measure, saved: Report, draft: Report) -> None:
    was: float | Decimal | None = getattr(saved, measure.attribute)
    now: float | Decimal | None = getattr(draft, measure.attribute)
    before, after = measure.write(was), measure.write(now)
    color: Any = "gray"
    if before != after and was is not None and now is not None:
        color = "green" if (now > was) == measure.more_is_better else "red"
    st.metric(
        measure.label,
        literal(after),
        literal(f"saved: {before}"),
        delta_color=color,
        delta_arrow="off",
        help=measure.help,
    )
