"""Where the money went: in one period by user, agent, model or key, and month by month."""

from datetime import UTC, datetime
from functools import partial
from typing import Any

import streamlit as st

from atlas_core.access import Role
from atlas_core.budgets.spend import CAUSES, Dimension, Spend, SpendByCause, SpendPeriod
from atlas_core.common.durations import DAY, HOUR
from atlas_core.ui import bars, charts, format, notices, session
from atlas_core.ui.budgets.labels import NAMELESS
from atlas_core.ui.budgets.toolbar import choose_traffic, sandbox_note
from atlas_core.ui.spend import amounts
from atlas_core.ui.spend.amounts import Unit
from atlas_core.ui.text import literal

_RECENT = {"Last 24 hours": 1, "Last 7 days": 7, "Last 30 days": 30, "Last 365 days": 365}
_ESTIMATES = "Where a request's usage never arrived, Atlas charged an estimate that errs high."
_OVERHEAD = """What was not a first answer:

- **Retries:** attempts that failed after using tokens, and answers that were asked for again.
- **Hedges:** attempts started beside a slow one, or closed because another won.
- **Probes:** small requests that checked whether a model was alive.
- **Resumes:** attempts that went on with an answer whose stream had broken.
- **Loops:** calls made after an agent was told that it repeats itself.
- **Judges:** calls that checked an answer against a rubric.
- **Summaries:** calls that summarized a long conversation to make room.
"""
_BARS = 10
_MONTHS = 13
_ROWS = 500


def draw() -> None:
    service, now = session.services().spend, session.now()
    bars.load_style()
    row = st.container(horizontal=True, vertical_alignment="center")
    chooser = row.container(width=200)
    with row:
        sandbox = choose_traffic()
    months = service.by_month(sandbox=sandbox)
    # Those of the other traffic too, so that a switch to it keeps the chosen month.
    starts = sorted({now, *months, *service.by_month(sandbox=not sandbox)}, reverse=True)
    periods = {_month_name(start): SpendPeriod.month_at(start) for start in starts}
    periods |= {label: SpendPeriod.last(days, now) for label, days in _RECENT.items()}
    label = chooser.selectbox("Period", list(periods), **_in_address("period"))
    row.space("stretch")
    units: list[Unit] = ["Dollars", "Tokens"]
    priced = any(month.cost for month in months.values())
    unit = row.segmented_control(
        "Unit", units, default=units[0 if priced else 1], required=True, **_in_address("unit")
    )
    if sandbox:
        sandbox_note()

    period = periods[label]
    total = service.total(period, sandbox=sandbox)
    if total.attempts:
        _tiles(total, unit)
        if caveat := service.caveat(period):
            st.caption(caveat)
        bars.legend(
            (look, amounts.text(total.causes[cause], unit))
            for cause, look in amounts.LOOKS.items()
            if cause in total.causes
        )
        _breakdown(period, unit, sandbox)
    else:
        kind = "scripted" if sandbox else "real"
        advice = f"Each call to a {kind} model shows here a moment after it ends."
        notices.empty(f"No spend: {label}", advice, icon=":material/payments:")
    with st.grid(2, min_column_width=340):
        if total.attempts:
            _over_time(period, unit, sandbox)
        if months:
            latest = list(months.items())[: -_MONTHS - 1 : -1]
            with st.card("By month"):
                shown = [amounts.bar(_month_name(start), spent, unit) for start, spent in latest]
                bars.draw(shown, alt=f"{unit} spent by month")


def _in_address(name: str) -> dict[str, Any]:
    return {"key": name, "bind": "query-params", "label_visibility": "collapsed"}


def _month_name(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%B %Y}"


def _tiles(total: SpendByCause, unit: Unit) -> None:
    def share(part: Spend) -> str:
        whole = amounts.size(total, unit)
        return f"{format.percent(amounts.size(part, unit) / whole)} of the total" if whole else ""

    known, _, unpriced = amounts.text(total, "Dollars").partition(" + ")
    estimated, overhead = total.estimated, total.overhead
    tile = partial(st.metric, border=True, height="stretch")
    with st.grid(4, min_column_width=150):
        left_out = f"+ {format.plural(total.unpriced, 'unpriced attempt')}" if unpriced else None
        tile("Total", literal(known), delta_description=left_out)
        attempts = format.plural(total.attempts, "attempt")
        tile("Tokens", format.count(total.tokens), delta_description=f"in {attempts}")
        for label, part, meaning in (
            ("Estimated", estimated, _ESTIMATES),
            ("Overhead", overhead, _OVERHEAD),
        ):
            value = amounts.text(part, unit).partition(" + ")[0]
            tile(label, literal(value), delta_description=share(part) or None, help=meaning)


def _breakdown(period: SpendPeriod, unit: Unit, sandbox: bool) -> None:
    service = session.services().spend
    offered: list[Dimension] = ["model", "agent"]
    if session.viewer().can(Role.OPERATOR):
        offered += ["user", "key"]
    with st.container(border=True):
        row = st.container(horizontal=True, horizontal_alignment="distribute")
        by = row.segmented_control(
            "Spend by",
            offered,
            default=offered[0],
            format_func=lambda dimension: f"By {dimension}",
            required=True,
            **_in_address("by"),
        )
        row.download_button(
            "Export CSV",
            partial(service.export, period, by, sandbox=sandbox),
            file_name=f"atlas-{'sandbox-' * sandbox}spend-{period.name}-by-{by}.csv",
            mime="text/csv",
            icon=":material/download:",
            on_click="ignore",
        )
        found = service.breakdown(period, by, sandbox=sandbox)
        ranked = sorted(found.items(), key=lambda each: -amounts.size(each[1], unit))
        named = [(name or NAMELESS[by], spent) for name, spent in ranked[:_ROWS]]
        bars.draw([amounts.bar(*each, unit) for each in named[:_BARS]], alt=f"{unit} spent by {by}")
        if named:
            _table(named, by, unit)
        if len(found) > _ROWS:
            st.caption(f"The first {_ROWS} of {len(found):,}. The export has them all.")


def _table(named: list[tuple[str, SpendByCause]], by: Dimension, unit: Unit) -> None:
    """Figures are numbers, so that a column sorts by size."""
    causes = [cause for cause in CAUSES if any(cause in spent.causes for _, spent in named)]

    digits = 2 if all(not 0 < spent.cost < 1 for _, spent in named) else 4

    def figure(spent: Spend) -> float | None:
        if unit == "Tokens":
            return spent.tokens
        # The browser would round half a cent otherwise than the bars above do.
        return None if spent.unpriced and not spent.cost else float(round(spent.cost, digits))

    rows = [
        {
            by.capitalize(): name,
            "Total": figure(spent),
            "Estimated": figure(spent.estimated),
            **{cause: figure(spent.causes.get(cause, Spend())) for cause in causes},
            "Attempts": spent.attempts,
            "Unpriced": spent.unpriced,
        }
        for name, spent in named
    ]
    counts = st.column_config.NumberColumn(format="localized")
    dollars = st.column_config.NumberColumn(format=f"$%,.{digits}f")
    figures = dict.fromkeys(
        ("Total", "Estimated", *causes), dollars if unit == "Dollars" else counts
    )
    any_unpriced = any(spent.unpriced for _, spent in named)
    st.dataframe(
        rows,
        hide_index=True,
        placeholder=format.money(None),
        column_config=figures | {"Attempts": counts, "Unpriced": counts if any_unpriced else None},
        alt=f"Spend by {by}",
    )


def _over_time(period: SpendPeriod, unit: Unit, sandbox: bool) -> None:
    name, step = ("hour", HOUR) if period.until - period.since <= 2 * DAY else ("day", DAY)
    buckets = session.services().spend.over_time(period, step, sandbox=sandbox)
    figure = amounts.over_time(buckets, unit, since=period.since, until=period.until, step=step)
    with st.card(f"By {name}"):
        charts.show(figure, key="spend.over_time", alt=f"{unit} spent by {name}")
