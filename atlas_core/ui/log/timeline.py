"""One request: every attempt, wait, skip and tool call, with its cost and the reason for it."""

import html
from collections.abc import Sequence
from datetime import tzinfo
from decimal import Decimal

import plotly.graph_objects as go
import streamlit as st

from atlas_core.records.log import ENDING_TYPES, REQUEST_ROWS, LogRow
from atlas_core.records.log_filter import LogFilter
from atlas_core.records.log_links import log_query
from atlas_core.ui import charts, format, session, theme
from atlas_core.ui.log import address, wording
from atlas_core.ui.text import in_chart, literal, without_middle


def drawer() -> None:
    """Open the request of the row that the address names, if it names one."""
    named = st.query_params.get(address.OPEN, "")
    if named.isascii() and named.isdigit() and len(named) < 19:
        _drawer(int(named))


@st.dialog("Request", width="medium", position="right", on_dismiss=address.close_request)
def _drawer(row_id: int) -> None:
    rows = session.services().log.request_of_row(row_id)
    if not rows:
        st.caption("This event is no longer in the log.")
        return
    draw(rows, session.viewer().zone, key="drawer")
    if request := rows[0].run_id:
        st.page_link(
            "pages/log.py",
            label="Show this request alone",
            icon=":material/open_in_full:",
            query_params=log_query(LogFilter(run_id=request)),
        )


def draw(rows: Sequence[LogRow], zone: tzinfo, *, key: str) -> None:
    """`rows` are one request's, oldest first."""
    start = min(map(wording.began, rows))
    _header(rows, start, zone)
    if any(row.type not in ENDING_TYPES and row.duration is not None for row in rows):
        charts.show(figure(rows), key=f"log.timeline.{key}", alt="The request's timeline")
    if len(rows) == REQUEST_ROWS:
        st.caption(f"These are its last {len(rows):,} events. An export has them all.")
    steps = "".join(_step(row, rows, start) for row in sorted(rows, key=_shown_time))
    st.html(f'<ol class="atlas-steps">{steps}</ol>')


def figure(rows: Sequence[LogRow]) -> go.Figure:
    """A lane for each model and tool: bars for what took time, and marks for what did not."""
    start = min(map(wording.began, rows))
    steps = [row for row in rows if row.type not in ENDING_TYPES]
    lane_of = _lanes(sorted(steps, key=_shown_time))
    lanes = list(dict.fromkeys(lane_of.values()))
    # A silent probe stays open long after its request has ended, and is cut off in the chart.
    own = [row for row in rows if row.purpose != "probe"] or rows
    longest = max(wording.began(row) + (row.duration or 0) for row in own) - start
    scale, unit = (1000, " ms") if longest < 1 else (1, " s")
    chart = charts.figure(
        height=60 + 36 * len(lanes),
        barmode="overlay",
        showlegend=False,
        xaxis={
            "ticksuffix": unit,
            "showgrid": True,
            "range": [0, 1.05 * longest * scale or 1],
            "fixedrange": True,
        },
        yaxis={
            "tickvals": list(range(len(lanes))),
            "ticktext": [in_chart(without_middle(name, 30)) for name, _ in lanes],
            "range": [len(lanes) - 0.5, -0.5],
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
    )

    def shared(chosen: list[LogRow]) -> dict[str, object]:
        return {
            "y": [lanes.index(lane_of[row.id]) for row in chosen],
            "marker_color": [_color(row) for row in chosen],
            "hovertext": [
                in_chart(f"{wording.title(r)}: {wording.outcome(r).label}") for r in chosen
            ],
            "hovertemplate": "%{hovertext}<extra></extra>",
        }

    timed = [row for row in steps if row.duration is not None]
    instant = [row for row in steps if row.duration is None]
    chart.add_bar(
        orientation="h",
        base=[(wording.began(row) - start) * scale for row in timed],
        # A refusal takes a few milliseconds, and must still be seen beside a long answer.
        x=[max(row.duration or 0, longest / 150) * scale for row in timed],
        width=0.55,
        text=[_bar_label(row, rows) for row in timed],
        textposition="inside",
        insidetextanchor="middle",
        textangle=0,
        **shared(timed),
    )
    chart.add_scatter(
        x=[(row.time - start) * scale for row in instant],
        mode="markers",
        marker={"symbol": "diamond", "size": 11},
        cliponaxis=False,
        **shared(instant),
    )
    return chart


def _header(rows: Sequence[LogRow], start: float, zone: tzinfo) -> None:
    # A probe, and the change of breaker that it causes, can come after the request has ended.
    own = [row for row in rows if row.purpose != "probe" and row.type != "breaker"]
    last = next((row for row in reversed(own) if row.type in ENDING_TYPES), (own or rows)[-1])
    if last.type == "call" and last.agent:
        last = own[-1]  # The run goes on.
    badges = [theme.badge(wording.outcome(last))] if last.type in ENDING_TYPES else []
    for traffic in sorted({row.traffic for row in rows} - {"live"}):
        badges.append(
            theme.SCRIPTED_BADGE if traffic == "sandbox" else f":gray-badge[{literal(traffic)}]"
        )
    st.markdown(" ".join([*badges, f"**{format.moment(start, zone, seconds=True)}**"]))

    names = {
        "Request id": "run_id",
        "User": "user",
        "Agent": "agent",
        "Chain": "chain",
        "Key": "key",
    }
    facts = {
        label: ", ".join(dict.fromkeys(filter(None, (getattr(row, name) for row in rows))))
        for label, name in names.items()
    }
    if attempts := [row for row in rows if row.type == "attempt"]:
        tokens = sum(row.input_tokens + row.output_tokens for row in attempts)
        facts |= {
            "Took": format.duration(last.time - start),
            "Attempts": f"{sum(map(wording.is_own_attempt, attempts)):,}",
            "Tokens": format.about(f"{tokens:,}", _has_estimate(attempts)),
            "Cost": _cost(attempts),
        }
    items = (f"<div><dt>{k}</dt><dd>{html.escape(v)}</dd></div>" for k, v in facts.items() if v)
    st.html(f'<dl class="atlas-facts">{"".join(items)}</dl>')


def _cost(attempts: Sequence[LogRow]) -> str:
    known = sum((row.cost or Decimal(0) for row in attempts), Decimal(0))
    unpriced = sum(row.cost is None for row in attempts)
    return wording.cost(known, unpriced, _has_estimate(attempts))


def _has_estimate(attempts: Sequence[LogRow]) -> bool:
    return any("estimated" in row.detail for row in attempts)


def _step(row: LogRow, rows: Sequence[LogRow], start: float) -> str:
    look = wording.outcome(row)
    label = "Won" if wording.won(row, rows) else look.label
    parts = [
        ('div class="atlas-muted"', " · ".join(wording.facts(row))),
        ("blockquote", row.message),
        ("div", wording.decision(row, rows)),
    ]
    body = "".join(f"<{tag}>{html.escape(text)}</{tag.split()[0]}>" for tag, text in parts if text)
    return (
        f'<li style="--look: {_color(row)}"><time>+{_shown_time(row) - start:,.3f} s</time><div>'
        f"<b>{html.escape(wording.title(row))}</b> <span>{html.escape(label)}</span>"
        f"{body}</div></li>"
    )


def _shown_time(row: LogRow) -> float:
    return row.time if row.type in ENDING_TYPES else wording.began(row)


def _bar_label(row: LogRow, rows: Sequence[LogRow]) -> str:
    """Only attempts that overlap need one."""
    if not wording.overlapping(row, rows):
        return ""
    outcome = "Won" if row.kind == "ok" else wording.outcome(row).label
    return in_chart(f"Hedge: {outcome.lower()}" if row.purpose == "hedge" else outcome)


def _lanes(steps: Sequence[LogRow]) -> dict[int, tuple[str, int]]:
    """Each row's lane, by the row's id. Attempts that overlap at one model get a lane each."""
    lanes: dict[int, tuple[str, int]] = {}
    latest: dict[tuple[str, int], LogRow] = {}
    for row in steps:
        name, number = _lane_name(row), 0
        if row.type == "attempt":
            while (other := latest.get((name, number))) and wording.overlap(row, other):
                number += 1
            latest[name, number] = row
        lanes[row.id] = (name, number)
    return lanes


def _lane_name(row: LogRow) -> str:
    if row.type == "attempt" and row.purpose == "probe":
        return f"Probe of {row.model}"
    if row.type == "wait":
        return "Waiting"
    if "tool" in row.detail:
        return f"Tool {row.detail['tool']}"
    return row.model or theme.event_type(row.type).label


def _color(row: LogRow) -> str:
    return theme.NEUTRAL if row.type == "wait" else wording.outcome(row).color
