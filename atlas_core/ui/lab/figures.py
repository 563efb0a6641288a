"""The lab's charts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import plotly.graph_objects as go

from atlas_core.common.model_name import ModelName
from atlas_core.simulation.environment import Span
from atlas_core.simulation.incident import RecordedIncident
from atlas_core.simulation.report import Report
from atlas_core.ui import charts, theme
from atlas_core.ui.text import in_chart

OUTCOMES = {
    "by_first": theme.Look("First model answered", theme.GOOD),
    "by_backup": theme.Look("A backup answered", theme.PRIMARY),
    "failed": theme.Look("Failed", theme.BAD),
}
_INTERVALS = 120
_NAME = 16
_ROW_PIXELS = 20


def timelines(saved: Report, draft: Report) -> go.Figure:
    """Two columns that share their scales: outcomes, the p95 wait, and the breakers."""
    unit, suffix = _time_unit(saved.duration)
    band = max(60, _ROW_PIXELS * len(saved.models))
    spans = {"Requests": (band + 115, band + 265), "p95 wait (s)": (band + 25, band + 95)}
    plotted = band + 290
    rows = {name: (a / plotted, b / plotted) for name, (a, b) in (spans | {"": (0, band)}).items()}
    layout: dict[str, Any] = {"annotations": []}
    traces = []
    for column, (title, run) in enumerate((("Saved", saved), ("Draft", draft))):
        x, left = f"x{column + 1}".removesuffix("1"), 0.54 * column
        ys = [f"y{3 * column + row + 1}".removesuffix("1") for row in range(3)]
        layout[x.replace("x", "xaxis")] = {
            "domain": (left, left + 0.46),
            "anchor": ys[2],
            "range": (0, saved.duration / unit),
            "ticksuffix": suffix,
            "nticks": 4,
        }
        for row, (y, (name, domain)) in enumerate(zip(ys, rows.items(), strict=True)):
            own = {"title": {"text": name, "font": {"size": 12}}, "automargin": True}
            shared = {"matches": f"y{row + 1}".removesuffix("1"), "showticklabels": False}
            axis = {"domain": domain, "anchor": x, "rangemode": "tozero"}
            layout[y.replace("y", "yaxis")] = axis | (shared if column else own)
        layout["annotations"].append(
            {"text": f"<b>{title}</b>", "x": left, "y": 1, "xanchor": "left", "showarrow": False}
            | {"xref": "paper", "yref": "paper"}
        )
        for y, group in zip(
            ys, (_outcomes(run, unit), [_waits(run, unit)], _breakers(run, unit)), strict=True
        ):
            traces += [trace | {"xaxis": x, "yaxis": y} for trace in group]
    layout["yaxis3"] |= _model_axis(saved.models)
    layout["yaxis6"] |= _model_axis(saved.models)
    figure = charts.figure(height=plotted + 40, barmode="overlay", showlegend=False, **layout)
    return figure.add_traces(traces)


def evidence(incident: RecordedIncident, models: Sequence[str]) -> go.Figure:
    """For each model, its recorded attempts by outcome, and where it was not observed."""
    # The last requests' retries come after the last arrival.
    end = max([incident.duration, *(each[-1].at for each in incident.observations.values())])
    unit, suffix = _time_unit(end)
    width = end / _INTERVALS
    spans: dict[theme.Look, list[tuple[str, Span]]] = defaultdict(list)
    for model in models:
        spans[theme.Look("Estimated", theme.translucent(theme.NEUTRAL, 0.3))] += [
            (model, span) for span in incident.unobserved(model)
        ]
        worst: dict[int, str] = {}
        for seen in incident.observations.get(model, ()):
            kind = "timeout" if seen.response.kind == "hang" else seen.response.kind
            if worst.get(index := int(seen.at / width), "ok") == "ok":
                worst[index] = kind
        for shown, run in groupby(range(_INTERVALS + 1), worst.get):
            if shown:
                indexes = list(run)
                span = (indexes[0] * width, (indexes[-1] + 1) * width)
                spans[theme.kind(shown)].append((model, span))
    figure = charts.figure(
        height=130 + _ROW_PIXELS * len(models),
        barmode="overlay",
        xaxis={"range": (0, (end + width) / unit), "ticksuffix": suffix},
        yaxis=_model_axis(models),
    )
    return figure.add_traces([_bands(look, each, unit) for look, each in spans.items() if each])


def _model_axis(models: Sequence[str]) -> dict[str, Any]:
    """A row for each model. Long names differ at their ends, and the pointer shows them whole."""
    names = [in_chart(model) for model in models]
    ends = (model if len(model) <= _NAME else f"…{model[1 - _NAME :]}" for model in models)
    return {
        "type": "category",
        "autorange": "reversed",
        "categoryarray": names,
        "tickvals": names,
        "ticktext": [f"{number}. {in_chart(end)}" for number, end in enumerate(ends, 1)],
    }


def _time_unit(duration: float) -> tuple[float, str]:
    return (3600, " h") if duration > 14_400 else (60, " min") if duration > 240 else (1, " s")


def _outcomes(run: Report, unit: float) -> list[dict[str, Any]]:
    width = run.duration / len(run.buckets) / unit
    x = [bucket.start / unit + width / 2 for bucket in run.buckets]
    base, traces = [0] * len(x), []
    for attribute, look in OUTCOMES.items():
        counts = [getattr(bucket, attribute) for bucket in run.buckets]
        bars = {"type": "bar", "x": x, "y": counts, "base": base, "customdata": counts}
        traces.append(
            bars
            | {"name": look.label, "marker_color": look.color, "hovertemplate": "%{customdata}"}
        )
        base = [below + count for below, count in zip(base, counts, strict=True)]
    return traces


def _waits(run: Report, unit: float) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [bucket.start / unit for bucket in run.buckets],
        "y": [bucket.p95 for bucket in run.buckets],
        "name": "p95 wait",
        "connectgaps": True,
        "line": {"color": theme.NEUTRAL, "width": 2},
        "hovertemplate": "%{y:.1f} s",
    }


def _breakers(run: Report, unit: float) -> list[dict[str, Any]]:
    spans: dict[str, list[tuple[str, Span]]] = defaultdict(list)
    since: dict[str, tuple[float, str]] = {}
    ends = [(run.duration, name, "") for name in {name for _, name, _ in run.breaker_changes}]
    for time, name, state in (*run.breaker_changes, *ends):
        began, was = since.get(name, (0.0, "closed"))
        # A provider's breaker applies to each of its models.
        affected = [
            model for model in run.models if name in (model, ModelName.parse(model).provider)
        ]
        if was != "closed" and time > began:
            spans[was] += [(model, (began, time)) for model in affected]
        since[name] = (time, state)
    closed = theme.Look("Closed", theme.translucent(theme.GOOD, 0.25))
    whole = _bands(closed, [(model, (0, run.duration)) for model in run.models], unit)
    return [whole, *(_bands(theme.state(state), each, unit) for state, each in spans.items())]


def _bands(look: theme.Look, spans: Iterable[tuple[str, Span]], unit: float) -> dict[str, Any]:
    rows = [(in_chart(name), start / unit, (end - start) / unit) for name, (start, end) in spans]
    names, starts, lengths = zip(*rows, strict=True)
    return {
        "type": "bar",
        "orientation": "h",
        "y": names,
        "base": starts,
        "x": lengths,
        "name": look.label,
        "marker": {"color": look.color, "line": {"width": 0}},
        "hovertext": names,
        "hoverinfo": "name+text",
    }
