"""What the charts show. Every event that the filters let through is in one of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, tzinfo
from typing import NamedTuple

import plotly.graph_objects as go

from atlas_core.monitoring.log_overview import Overview
from atlas_core.records.log import GUARD_TYPES, TIMED_TYPES, Total
from atlas_core.ui import charts, format, theme
from atlas_core.ui.text import in_chart
from atlas_core.ui.theme import Look

_MOST_MODELS = 5
_OTHER_MODELS = Look("Other models", theme.NEUTRAL)
_FAILED = Look("Failed", theme.BAD)
_RESCUED = Look("OK after a retry or fallback", theme.SERIES[5])
_AGENT_TYPES = ("run", "tool")
_PATTERNS = {
    "repeat": "the same call",
    "cycle": "a cycle of calls",
    "invalid_calls": "invalid calls",
    "same_error": "the same error",
    "same_result": "the same result",
}


class OverTime(NamedTuple):
    title: str
    caption: str
    #: Each series' counts by the start of their bar, the largest series first.
    series: dict[Look, Counter[int]]


class Breakdown(NamedTuple):
    title: str
    caption: str
    #: The counts of each kind, for each label, the largest first.
    bars: dict[str, Counter[str]]


def over_time(view: Overview) -> Iterator[OverTime]:
    """The charts that have anything to show."""
    if view.error_types:
        errors = [t for t in view.events if t.type in view.error_types and t.failed]
        caption = ", ".join(
            format.plural(view.count(name, failed=True), f"failed {_noun(name)}")
            for name in view.error_types
        )
        yield OverTime("Errors by kind", caption, _series(errors, lambda t: theme.kind(t.kind)))
        if any(total.model for total in view.errors_by_model):
            yield _errors_by_model(view)
    if calls := [total for total in view.events if total.type == "call"]:
        failed, every = view.count("call", failed=True), format.plural(view.count("call"), "call")
        series = _series(calls, lambda total: theme.kind(total.kind), split_rescued=True)
        yield OverTime("Calls", f"{failed:,} of {every} failed", series)
    if attempts := [total for total in view.events if total.type == "attempt"]:
        series = _series(attempts, lambda t: _FAILED if t.failed else theme.kind(t.kind))
        yield OverTime("Attempts", format.plural(view.count("attempt"), "attempt"), series)
    rest = [total for total in view.events if total.type not in TIMED_TYPES]
    for title, of_agents in (("Runs and tool calls", True), ("Other events", False)):
        if events := [total for total in rest if (total.type in _AGENT_TYPES) == of_agents]:
            caption = format.plural(sum(total.count for total in events), "event")
            yield OverTime(title, caption, _series(events, _look_of_other))


def breakdowns(view: Overview) -> Iterator[Breakdown]:
    """Likewise, for loops and budget events."""
    for name, title, caption, label_of in (
        ("loop", "Loops", "By agent, tool and pattern", _loop),
        ("budget", "Budget events", "By budget and holder", _allowance),
    ):
        bars: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for total in sorted(view.guards, key=lambda total: total.kind, reverse=True):
            if total.type == name:
                bars[label_of(total)][total.kind] += total.count
        if bars:
            largest = sorted(bars.items(), key=lambda bar: (-bar[1].total(), bar[0]))
            yield Breakdown(title, caption, dict(largest))


def figure(chart: OverTime, view: Overview, zone: tzinfo) -> go.Figure:
    """Each bar carries the start of its bucket, for a selection to narrow the page to."""

    def wall(time: float) -> datetime:
        return format.local(time, zone).replace(tzinfo=None)

    step, heights = view.step, sum(chart.series.values(), Counter[int]())
    return charts.figure(
        [
            {
                "type": "bar",
                "name": in_chart(look.label, 80),
                "x": [wall(start) for start in counts],
                "y": list(counts.values()),
                "customdata": list(counts),
                "offset": step * 60,
                "width": step * 880,
                "marker": {"color": look.color},
                "hovertemplate": "%{y:,}",
            }
            for look, counts in chart.series.items()
        ],
        height=160,
        barmode="stack",
        showlegend=False,
        dragmode="select",
        selectdirection="h",
        hovermode="x unified",
        xaxis={
            "type": "date",
            "range": [wall(view.since // step * step), wall(-(-view.until // step) * step)],
        },
        yaxis={"dtick": 1} if max(heights.values()) < 6 else {"nticks": 5},
    )


def _series(
    totals: Iterable[Total], look_of: Callable[[Total], Look], *, split_rescued: bool = False
) -> dict[Look, Counter[int]]:
    series: defaultdict[Look, Counter[int]] = defaultdict(Counter)
    for total in totals:
        rescued = total.rescued if split_rescued else 0
        for look, count in ((look_of(total), total.count - rescued), (_RESCUED, rescued)):
            if count:
                series[look][total.start] += count
    return dict(sorted(series.items(), key=lambda each: -each[1].total()))


def _errors_by_model(view: Overview) -> OverTime:
    errors: Counter[str] = Counter()
    for total in view.errors_by_model:
        errors[total.model] += total.count
    colors = charts.series_colors(sorted(model for model, _ in errors.most_common(_MOST_MODELS)))
    looks = {model: Look(model or "No model", color) for model, color in colors.items()}
    series = _series(view.errors_by_model, lambda t: looks.get(t.model, _OTHER_MODELS))
    return OverTime("Errors by model", format.plural(len(errors.keys() - {""}), "model"), series)


def _look_of_other(total: Total) -> Look:
    if total.failed and total.type in _AGENT_TYPES:
        color = theme.BAD if total.type == "run" else theme.WARNING
        return Look(f"Failed {_noun(total.type)}", color)
    # A loop that is warned and then stopped is two events, and must not read as two loops.
    return theme.kind(total.kind) if total.type in GUARD_TYPES else theme.event_type(total.type)


def _noun(type_: str) -> str:
    return theme.event_type(type_).label.lower()


def _loop(total: Total) -> str:
    tool, pattern = total.detail.get("tool"), total.detail.get("pattern", "")
    what = (tool, _PATTERNS.get(pattern, pattern)) if tool else ("repeated text",)
    return " · ".join(filter(None, (total.agent or "(no agent)", *what)))


def _allowance(total: Total) -> str:
    return f"{total.detail.get('budget', '')} · {total.detail.get('holder') or 'shared'}"
