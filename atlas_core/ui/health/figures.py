"""The Health page's charts."""

from collections.abc import Sequence
from datetime import tzinfo

import plotly.graph_objects as go

from atlas_core.monitoring.health import Health
from atlas_core.ui import charts, format, theme
from atlas_core.ui.text import in_chart

_LONGEST_NAME = 52


def errors(health: Health, zone: tzinfo) -> go.Figure:
    """It has no legend: the causes beside it name the colours."""
    chart = charts.figure(height=190, barmode="stack", showlegend=False, hovermode="x unified")
    for kind, _ in health.attempts.failures.most_common():
        parts, look = [part for part in health.errors if part.kind == kind], theme.kind(kind)
        chart.add_bar(
            x=[format.local(part.start, zone) for part in parts],
            y=[part.count for part in parts],
            width=health.step * 900,
            offset=0,
            name=in_chart(look.label),
            marker_color=look.color,
        )
    end = health.now - health.now % health.step + health.step
    return chart.update_xaxes(range=[format.local(time, zone) for time in (health.since, end)])


def timeline(health: Health, zone: tzinfo) -> go.Figure:
    """A row for each model whose breaker was open. Names stand above the rows, to fit a phone."""
    names = list(dict.fromkeys(opening.model for opening in health.openings))
    rows = {name: number for number, name in enumerate(names, start=2)}
    chart = charts.figure(height=128 + 44 * len(names), barmode="overlay", showlegend=False)
    for row, label in enumerate(["Settings saved", "Actions", *names]):
        chart.add_annotation(
            text=in_chart(_without_middle(label)),
            xref="paper",
            x=0,
            y=row,
            yshift=16,
            xanchor="left",
            showarrow=False,
        )

    def bars(look: theme.Look, spans: Sequence[tuple[str, float, float, str]]) -> None:
        # Wide enough to see, however short the time was.
        least = (health.now - health.since) / 400
        chart.add_bar(
            orientation="h",
            y=[rows[model] for model, *_ in spans],
            base=[format.local(since, zone) for _, since, _, _ in spans],
            x=[1000 * max(until - since, least) for _, since, until, _ in spans],
            width=0.3,
            name=look.label,
            marker_color=look.color,
            hovertext=[in_chart(text) for *_, text in spans],
            hoverinfo="text",
        )

    def marks(row: int, symbol: str, color: str, points: Sequence[tuple[float, str]]) -> None:
        chart.add_scatter(
            x=[format.local(time, zone) for time, _ in points],
            y=[row] * len(points),
            mode="markers",
            showlegend=False,
            marker={"symbol": symbol, "size": 11, "color": color},
            hovertext=[in_chart(text, 120) for _, text in points],
            hoverinfo="text",
        )

    closed = theme.Look("Closed", theme.translucent(theme.GOOD, 0.25))
    bars(closed, [(name, health.since, health.now, f"{name}: closed") for name in names])
    bars(
        theme.state("open"),
        [
            (
                each.model,
                each.since,
                each.until,
                f"{each.model}: open for {format.duration(each.until - each.since)} "
                f"({theme.kind(each.kind).label})",
            )
            for each in health.openings
        ],
    )
    saves = [
        (each.time, f"Revision {each.number} by {each.author}. {each.note}")
        for each in health.revisions
    ]
    marks(0, "diamond", theme.PRIMARY, saves)
    acts = [(row.time, f"{row.user} · {row.model} · {row.message}") for row in health.actions]
    marks(1, "triangle-down", theme.event_type("action").color, acts)
    margin = (health.now - health.since) / 100
    chart.update_xaxes(
        type="date",
        range=[format.local(time, zone) for time in (health.since, health.now + margin)],
    )
    return chart.update_yaxes(range=[len(names) + 1.4, -0.7], visible=False)


def _without_middle(name: str) -> str:
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
