"""Sums of spend as words, bars and charts, in dollars or in tokens."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Literal

import plotly.graph_objects as go

from atlas_core.budgets.spend import CAUSES, Spend, SpendByCause
from atlas_core.ui import bars, charts, format, theme
from atlas_core.ui.text import in_chart

Unit = Literal["Dollars", "Tokens"]

_COLORS = {
    "Answers": theme.PRIMARY,
    "Retries": theme.WARNING,
    "Hedges": theme.SERIES[3],
    "Probes": theme.SERIES[5],
    "Resumes": theme.SERIES[6],
    "Loops": theme.BAD,
    "Judges": theme.SERIES[1],
    "Summaries": theme.NEUTRAL,
}
LOOKS = {cause: theme.Look(cause, _COLORS[cause]) for cause in CAUSES}


def size(spent: Spend, unit: Unit) -> float:
    return float(spent.cost) if unit == "Dollars" else spent.tokens


def text(spent: Spend, unit: Unit) -> str:
    """Dollars say so where some or all of the price is unknown."""
    if unit == "Tokens":
        return format.count(spent.tokens)
    if not spent.unpriced:
        return format.money(spent.cost)
    return f"{format.money(spent.cost)} + unpriced" if spent.cost else format.money(None)


def bar(label: str, spent: SpendByCause, unit: Unit) -> bars.Bar:
    parts = {
        look: bars.Part(size(part, unit), text(part, unit))
        for cause, look in LOOKS.items()
        if (part := spent.causes.get(cause))
    }
    return bars.Bar(label, text(spent, unit), parts)


def over_time(
    buckets: Mapping[int, SpendByCause], unit: Unit, *, since: float, until: float, step: int
) -> go.Figure:
    def wall(time: float) -> datetime:
        return datetime.fromtimestamp(time, UTC).replace(tzinfo=None)

    figure = charts.figure(
        height=240,
        barmode="stack",
        showlegend=False,
        hovermode="x unified",
        xaxis={"type": "date", "range": [wall(since // step * step), wall(until)]},
        yaxis={"tickprefix": "$" if unit == "Dollars" else "", "nticks": 5},
    )
    for cause, look in LOOKS.items():
        parts = {
            start: each.causes[cause] for start, each in buckets.items() if cause in each.causes
        }
        if parts:
            figure.add_bar(
                name=cause,
                x=[wall(start) for start in parts],
                y=[size(part, unit) for part in parts.values()],
                offset=step * 60,
                width=step * 880,
                hovertext=[in_chart(text(part, unit)) for part in parts.values()],
                hovertemplate="%{hovertext}",
                marker_color=look.color,
            )
    return figure.update_xaxes(fixedrange=True).update_yaxes(fixedrange=True)
