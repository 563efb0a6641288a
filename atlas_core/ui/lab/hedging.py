"""What hedging costs and what it saves: the draft's run with it, beside the same run without."""

from collections.abc import Callable
from typing import Any, NamedTuple

import streamlit as st

from atlas_core.simulation.parameters import HEDGING, with_overrides
from atlas_core.simulation.report import Report
from atlas_core.ui import format, notices
from atlas_core.ui.lab.experiment import Experiment, report
from atlas_core.ui.text import literal


class _HedgingFigure(NamedTuple):
    label: str
    attribute: str
    write: Callable[[Any], str]
    more_is_better: bool = False


_SAVES = (
    _HedgingFigure("Answers", "answered", format.count, more_is_better=True),
    _HedgingFigure("p95 wait", "p95", format.duration),
    _HedgingFigure("p99 wait", "p99", format.duration),
)
_COSTS = (
    _HedgingFigure("Requests sent", "sent", format.count),
    _HedgingFigure("Spend", "cost", format.money),
    _HedgingFigure("First model's answers", "answered_by_first", format.count, more_is_better=True),
)


def draw(experiment: Experiment) -> None:
    """The card that compares the two runs, whether or not the draft has hedging on."""
    purpose = "The draft with hedging, beside the same run without it."
    with notices.card("What hedging saves and costs", purpose), notices.reported():
        without, hedged = (
            report(experiment, with_overrides(experiment.draft, {HEDGING: enabled}))
            for enabled in (False, True)
        )
        extra = hedged.extra
        if not (extra.hedges or extra.probes):
            st.markdown("Nothing is silent for long here, so hedging sends no request.")
            return
        groups = {"Saves": _SAVES, "Costs": _COSTS}
        for column, (title, figures) in zip(st.columns(2), groups.items(), strict=True):
            rows = [_row(figure, without, hedged) for figure in figures]
            head = (title, "Without", "With", "Change")
            table = dict(zip(head, zip(*rows, strict=True), strict=True))
            column.table(table, border="horizontal")
        hedges, probes = format.plural(extra.hedges, "hedge"), format.plural(extra.probes, "probe")
        won = f" ({extra.hedges_won:,} won)" if extra.hedges else ""
        st.caption(
            f"It sent {probes} and {hedges}{won}. A closed attempt is billed for its input and "
            "for what it had written."
        )


def _row(figure: _HedgingFigure, without: Report, hedged: Report) -> tuple[str, ...]:
    was, now = getattr(without, figure.attribute), getattr(hedged, figure.attribute)
    before, after, change = figure.write(was), figure.write(now), format.MISSING
    if before != after and was is not None and now is not None:
        color = "green" if (now > was) == figure.more_is_better else "red"
        amount = literal(figure.write(abs(now - was)))
        change = f":{color}[{'+' if now > was else '−'}{amount}]"
    return figure.label, literal(before), literal(after), change
