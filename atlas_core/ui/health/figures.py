"""The Health page's charts."""

from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo
from typing import Any

import plotly.graph_objects as go

from atlas_core.monitoring.health import Health
from atlas_core.ui import charts, format, theme
from atlas_core.ui.text import in_chart, without_middle

_LONGEST_NAME = 52


def errors(health: Health, zone: tzinfo) -> go.Figure:
    """It has no legend: the causes beside it name the colours."""
    bars = []
    for kind, _ in health.attempts.failures.most_common():
        counts, look = Counter[int](), theme.kind(kind)
        for part in health.errors:
            if part.kind == kind:
                counts[part.start] += part.count
        bars.append(
            {
                "type": "bar",
                "x": [format.local(start, zone) for start in counts],
                "y": list(counts.values()),
                "width": health.step * 900,
                "offset": 0,
                "name": in_chart(look.label),
                "marker": {"color": look.color},
            }
        )
    end = health.now - health.now % health.step + health.step
    return charts.figure(
        bars,
        height=190,
        barmode="stack",
        showlegend=False,
        hovermode="x unified",
        xaxis={"range": [format.local(time, zone) for time in (health.since, end)]},
    )


def timeline(health: Health, zone: tzinfo) -> go.Figure:
    """A row for each model whose breaker was open. Names stand above the rows, to fit a phone."""
    names = list(dict.fromkeys(opening.model for opening in health.openings))
    rows = {name: number for number, name in enumerate(names, start=2)}
    place = {"xref": "paper", "x": 0, "xanchor": "left", "yshift": 16, "showarrow": False}
    labels = [
        {"text": in_chart(without_middle(label, _LONGEST_NAME)), "y": row, **place}
        for row, label in enumerate(["Settings saved", "Actions", *names])
    ]
    traces: list[dict[str, Any]] = []

    def bars(look: theme.Look, spans: Sequence[tuple[str, float, float, str]]) -> None:
        # Wide enough to see, however short the time was.
        least = (health.now - health.since) / 400
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "y": [rows[model] for model, *_ in spans],
                "base": [format.local(since, zone) for _, since, _, _ in spans],
                "x": [1000 * max(until - since, least) for _, since, until, _ in spans],
                "width": 0.3,
                "name": look.label,
                "marker": {"color": look.color},
                "hovertext": [in_chart(text) for *_, text in spans],
                "hoverinfo": "text",
            }
        )

    def marks(row: int, symbol: str, color: str, points: Sequence[tuple[float, str]]) -> None:
        traces.append(
            {
                "type": "scatter",
                "x": [format.local(time, zone) for time, _ in points],
                "y": [row] * len(points),
                "mode": "markers",
                "marker": {"symbol": symbol, "size": 11, "color": color},
                "hovertext": [in_chart(text, 120) for _, text in points],
                "hoverinfo": "text",
            }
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
    span = [format.local(time, zone) for time in (health.since, health.now + margin)]
    return charts.figure(
        traces,
        height=128 + 44 * len(names),
        barmode="overlay",
        showlegend=False,
        annotations=labels,
        xaxis={"type": "date", "range": span},
        yaxis={"range": [len(names) + 1.4, -0.7], "visible": False},
    )
