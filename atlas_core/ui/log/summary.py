"""The counts and charts of a span, and its errors in groups."""

from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo
from functools import partial

import streamlit as st

from atlas_core.monitoring.log_overview import Overview
from atlas_core.records.log import ErrorGroup
from atlas_core.records.log_filter import LogFilter
from atlas_core.records.log_links import log_query
from atlas_core.ui import bars, charts, format, theme
from atlas_core.ui.log import address, figures, link_table, wording
from atlas_core.ui.log.link_table import Cell

_GROUP_COLUMNS = {
    "Count": "figure",
    "Kind": "tags",
    "Latest message and models": "wide",
    "Last seen": "time",
}
_MOST_BARS = 6
_PAST_TENSE = {"warning": "warned", "spent": "refused"}


def charts_of(view: Overview, zone: tzinfo) -> None:
    bars.load_style()
    with st.grid(3, min_column_width=300):
        for chart in figures.over_time(view):
            _over_time(chart, view, zone)
    if view.guards:
        with st.grid(2, min_column_width=300):
            for breakdown in figures.breakdowns(view):
                _breakdown(breakdown)
    footer = st.container(horizontal=True, vertical_alignment="center")
    footer.caption(
        f"Each bar is {format.duration(view.step)}. Drag across a chart to narrow the page to "
        "that span."
    )
    if view.count("attempt"):
        chains = view.wanted.chains
        span = LogFilter(
            since=view.since, until=view.until, chains=chains if len(chains) == 1 else ()
        )
        footer.page_link(
            "pages/lab.py",
            label="Replay this span in the lab",
            icon=":material/science:",
            query_params=log_query(span),
        )


def groups_of(view: Overview, zone: tzinfo) -> None:
    if not view.groups:
        return
    st.subheader("Errors, grouped", anchor=False)
    caption = "Messages that differ only in ids and numbers. Select a group to list its requests."
    rest = view.count(*view.error_types, failed=True) - sum(group.count for group in view.groups)
    if rest > 0:
        caption += f" Smaller groups hold the other {rest:,}."
    st.caption(caption)
    rows = {_link_to(group, view): _cells(group, zone) for group in view.groups}
    link_table.draw("Groups of errors", _GROUP_COLUMNS, rows)


def _cells(group: ErrorGroup, zone: tzinfo) -> list[Cell]:
    since = f"first {wording.clock(group.first_seen, zone)}" if group.count > 1 else ""
    return [
        Cell(f"{group.count:,}"),
        Cell(tags=[theme.kind(group.kind)]),
        Cell(group.message or format.MISSING, _models(group.models)),
        Cell(wording.clock(group.last_seen, zone), since),
    ]


def _over_time(chart: figures.OverTime, view: Overview, zone: tzinfo) -> None:
    key = address.selection_key(chart.title)
    with st.card(chart.title, caption=chart.caption):
        charts.show(
            figures.figure(chart, view, zone),
            key=key,
            alt=f"{chart.title}, over time",
            selection_mode="box",
            on_select=partial(_narrow, key, view),
        )
        bars.legend((look, f"{counts.total():,}") for look, counts in chart.series.items())


def _breakdown(chart: figures.Breakdown) -> None:
    named = list(chart.bars.items())
    if len(named) > _MOST_BARS:
        named, rest = named[: _MOST_BARS - 1], named[_MOST_BARS - 1 :]
        named.append((f"{len(rest):,} others", _added([counts for _, counts in rest])))
    with st.card(chart.title, caption=chart.caption):
        bars.draw([_bar(label, counts) for label, counts in named], alt=chart.title)
        every = _added([counts for _, counts in named])
        bars.legend((theme.kind(kind), f"{count:,}") for kind, count in every.items())


def _added(counts: Sequence[Counter[str]]) -> Counter[str]:
    return sum(counts, Counter())


def _bar(label: str, counts: Counter[str]) -> bars.Bar:
    parts = {theme.kind(kind): bars.Part(count, f"{count:,}") for kind, count in counts.items()}
    words = (f"{count:,} {_PAST_TENSE.get(kind, kind)}" for kind, count in counts.items())
    return bars.Bar(label, ", ".join(words), parts)


def _narrow(key: str, view: Overview) -> None:
    points = st.session_state[key].selection.points
    if starts := [point["customdata"] for point in points]:
        # The first and last bars may reach beyond the span.
        since, until = max(min(starts), view.since), min(max(starts) + view.step, view.until)
        if since < until:
            address.narrow(since, until, **_same_traffic(view))


def _link_to(group: ErrorGroup, view: Overview) -> str:
    chosen = {"group": str(group.pattern), "type": group.type, "kind": group.kind}
    return address.link(**chosen, **_same_traffic(view))


def _same_traffic(view: Overview) -> dict[str, Sequence[str]]:
    """Left to choose its traffic again, a narrower view might show another."""
    return {"traffic": view.wanted.traffic} if len(view.traffic) > 1 else {}


def _models(models: Sequence[str]) -> str:
    return f"{models[0]} and {len(models) - 1} more" if len(models) > 1 else "".join(models)
