"""A card for each budget: the use of its allowances, and a projection."""

from datetime import tzinfo

import streamlit as st

from atlas_core.access import Role, Viewer
from atlas_core.budgets.flags import Waits
from atlas_core.budgets.reports import Abandoned, SpendTrend
from atlas_core.budgets.usage import Allowance
from atlas_core.budgets.wording import why_calls_wait
from atlas_core.ui import charts, format, notices, save, session, theme
from atlas_core.ui.budgets import editor, labels
from atlas_core.ui.budgets.burn import Unit, burn_chart
from atlas_core.ui.text import literal

_REFRESH_SECONDS = 15
_MOST_HOLDERS = 200


def budget_cards(*, sandbox: bool) -> None:
    viewer, shown = session.viewer(), session.services().spend.budgets()
    if not shown:
        _no_budgets(viewer)
    for name, budget in shown.items():
        with st.container(border=True):
            header = st.container(horizontal=True, vertical_alignment="center")
            with header.container(gap=None):
                st.subheader(literal(name), anchor=False)
                st.caption(literal(labels.terms(budget)))
            if viewer.can(Role.ADMIN) and header.button(
                "Edit",
                key=f"budgets.edit.{name}",
                icon=":material/edit:",
                disabled=save.read_only(),
            ):
                editor.open_editor(name)
            _usage(name, sandbox)


def _no_budgets(viewer: Viewer) -> None:
    if not viewer.can(Role.OPERATOR):
        advice = "If an admin gives you one, you will see here what is left of it."
        notices.empty("You have no budget of your own", advice, icon=":material/savings:")
        return
    who = "Choose New budget" if viewer.can(Role.ADMIN) else "An admin can add one"
    advice = (
        f"Nothing limits spend. {who} to cap dollars or tokens for each user, agent, gateway key "
        "or run, or for all calls together."
    )
    notices.empty("No budgets yet", advice, icon=":material/savings:")


@st.fragment(run_every=_REFRESH_SECONDS)
def _usage(name: str, sandbox: bool) -> None:
    spend = session.services().spend
    budget = spend.budgets().get(name)
    if budget is None:
        st.rerun()
    everyone = spend.allowances(name, sandbox=sandbox)
    if budget.per == "run":
        _runs(everyone)
        return
    if not everyone:
        st.caption(f"No {budget.per} has spent anything this {budget.period}.")
        return
    _detail(_choose(everyone), session.viewer().zone, sandbox)
    if len(everyone) > 1:
        _table(everyone, f"All {format.plural(len(everyone), budget.per)}")


def _choose(everyone: list[Allowance]) -> Allowance:
    first = everyone[0].cap
    if first.budget.per == "all" or not session.viewer().can(Role.OPERATOR):
        return everyone[0]
    by_holder = {each.cap.holder: each for each in everyone}
    chosen = st.selectbox(
        first.budget.per.capitalize(),
        list(by_holder),
        format_func=lambda holder: labels.holder(by_holder[holder]),
        key=f"budgets.holder.{first.name}",
        help="Those nearest to the cap come first.",
        width=320,
    )
    return by_holder[chosen]


def _detail(chosen: Allowance, zone: tzinfo, sandbox: bool) -> None:
    trend, lost = session.services().spend.history(chosen, sandbox=sandbox)
    budget = chosen.cap.budget
    units: list[Unit] = [unit for unit in ("usd", "tokens") if getattr(budget, unit) is not None]
    figures, *plots = st.columns([1] + [2 / len(units)] * len(units), gap="medium")
    with figures.container(gap="xsmall"):
        st.markdown(theme.badge(labels.LOOKS[chosen.state]))
        st.metric("Left", literal(labels.left(chosen)) if len(units) == 1 else _share_left(chosen))
        st.progress(min(chosen.share, 1.0), literal(_used(chosen, trend)))
        st.markdown(literal(_outlook(chosen, trend, zone)))
        notes = [f"Resets {labels.reset(chosen, zone)}.", *_caveats(chosen, trend, lost)]
        st.caption(literal(" ".join(notes)))
    if waits := chosen.waits:
        st.info(literal(_waiting(chosen, waits, zone)), icon=":material/hourglass_top:")
    for plot, unit in zip(plots, units, strict=True):
        with plot:
            charts.show(
                burn_chart(chosen, trend, unit, zone),
                key=f"budgets.burn.{chosen.cap.name}.{unit}",
                alt=f"Use of budget {chosen.cap.name} this {budget.period}, against its cap",
            )


def _share_left(chosen: Allowance) -> str:
    return format.percent(max(0.0, 1 - chosen.share))


def _used(chosen: Allowance, trend: SpendTrend) -> str:
    budget, parts = chosen.cap.budget, []
    if budget.usd is not None:
        usd = None if trend.unpriced and not chosen.usd else chosen.usd
        parts.append(f"{format.money(usd)} of {format.money(budget.usd)}")
    if budget.tokens is not None:
        parts.append(f"{format.count(chosen.tokens)} of {format.count(budget.tokens)} tokens")
    return f"Used: {format.about(', '.join(parts), any(chosen.estimated))}"


def _outlook(chosen: Allowance, trend: SpendTrend, zone: tzinfo) -> str:
    if chosen.state == "spent":
        instead = chosen.cap.budget.when_spent
        fate = f"go to {instead}" if instead else "are refused"
        return f"{chosen.why_spent} Calls that do not fit {fate}.".lstrip()
    if not chosen.share:
        return "Nothing is used yet."
    if time := trend.runs_out_at(chosen):
        return f"At this pace it runs out on {format.moment(time, zone)}."
    return "At this pace it lasts until it resets."


def _waiting(chosen: Allowance, waits: Waits, zone: tzinfo) -> str:
    return (
        f"{format.plural(waits.calls, 'call')} had to wait for calls in flight, most recently on "
        f"{format.moment(waits.time, zone)}. "
        f"{why_calls_wait(chosen.cap, waits.need)}"
    )


def _caveats(chosen: Allowance, trend: SpendTrend, lost: Abandoned) -> list[str]:
    notes, meter = [], chosen.meter
    if meter.held_tokens:
        notes.append(f"Calls in flight have reserved {format.count(meter.held_tokens)} tokens.")
    if trend.unpriced and chosen.cap.nanos is not None:
        notes.append(f"The dollars leave out {format.plural(trend.unpriced, 'unpriced request')}.")
    if any(chosen.estimated):
        usd, tokens = chosen.estimated
        notes.append(
            f"Includes an estimated {format.money(usd)} and {format.count(tokens)} tokens for "
            "requests whose usage never arrived."
        )
    if lost.calls:
        notes.append(
            f"Includes {format.money(lost.usd)} and {format.count(lost.tokens)} tokens for "
            f"{format.plural(lost.calls, 'call')} whose process died, which the Spend page omits."
        )
    return notes


def _runs(low: list[Allowance]) -> None:
    if low:
        _table(low, f"{format.plural(len(low), 'recent run')} near the cap", expanded=True)
    else:
        st.caption("Every run starts with the whole cap. No recent run has come near it.")


def _table(allowances: list[Allowance], title: str, *, expanded: bool = False) -> None:
    per = allowances[0].cap.budget.per
    rows = [
        {
            "Request id" if per == "run" else per.capitalize(): labels.holder(each),
            "State": labels.LOOKS[each.state].label,
            "Used": each.share,
            "Left": labels.left(each),
        }
        for each in allowances[:_MOST_HOLDERS]
    ]
    used = st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1)
    with st.expander(title, expanded=expanded):
        st.dataframe(rows, hide_index=True, column_config={"Used": used}, alt=title)
        if len(allowances) > _MOST_HOLDERS:
            st.caption(f"The {_MOST_HOLDERS} that are nearest to the cap.")
