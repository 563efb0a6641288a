"""The chart of an incident's requests."""

from collections import Counter
from datetime import tzinfo

import plotly.graph_objects as go

from atlas_core.monitoring.alerts.report import IncidentReport
from atlas_core.ui import charts, format, theme
from atlas_core.ui.alerts import timeline


def requests(report: IncidentReport, zone: tzinfo) -> go.Figure:
    """Requests by outcome, with the incident shaded and a mark for each change."""
    answered, failed = Counter[int](), Counter[int]()
    for part in report.request_buckets:
        if part.failed or part.kind == "ok":
            (failed if part.failed else answered)[part.start] += part.count
    saved = {part.start: part.rescued for part in report.call_buckets if part.rescued}

    chart = charts.figure(height=220, barmode="stack", showlegend=True, hovermode="x unified")
    for name, counts, color in (("Answered", answered, theme.GOOD), ("Failed", failed, theme.BAD)):
        chart.add_bar(
            x=[format.local(start + report.step / 2, zone) for start in counts],
            y=list(counts.values()),
            width=report.step * 880,
            name=name,
            marker_color=color,
        )
    if saved:
        # Calls, of which an agent's request has several, so they are not part of the bars.
        chart.add_scatter(
            x=[format.local(start + report.step / 2, zone) for start in saved],
            y=list(saved.values()),
            mode="markers",
            name="Calls saved",
            marker={"color": theme.PRIMARY, "size": 8, "line": {"color": "white", "width": 1}},
        )
    began, until = (format.local(time, zone) for time in (report.incident.began, report.until))
    shade = theme.translucent(theme.NEUTRAL, 0.12)
    chart.add_vrect(x0=began, x1=until, fillcolor=shade, line_width=0, layer="below")
    marks = [each for each in timeline.changes(report) if each.time >= report.since]
    for place, change in enumerate(marks):
        line = {"color": change.look.color, "dash": "dot", "width": 2}
        chart.add_vline(
            format.local(change.time, zone), line=line, name="Change", showlegend=not place
        )
    end = report.until - report.until % report.step + report.step
    chart.update_layout(legend_traceorder="normal")
    return chart.update_xaxes(range=[format.local(time, zone) for time in (report.since, end)])
