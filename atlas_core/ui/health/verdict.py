"""The line at the top of the page: how things stand now, whatever span is chosen."""

from html import escape
from typing import NamedTuple

import streamlit as st

from atlas_core.common.durations import MINUTE
from atlas_core.monitoring.health import Health
from atlas_core.monitoring.tiles import OUT
from atlas_core.settings import Settings
from atlas_core.ui import format, session, theme
from atlas_core.ui.health import impact, wording
from atlas_core.ui.text import literal


class Verdict(NamedTuple):
    color: str
    headline: str


def of(health: Health, settings: Settings) -> Verdict:
    """The worst thing that is true. It is green only where requests were answered lately."""
    states, recent, is_delayed = health.states, health.recent, bool(impact.delays(health))
    if down := health.chains_down(settings):
        return Verdict(theme.BAD, f"No model can answer for {wording.chains(down)}")
    if health.last_failure and (recent.error_rate or 0) > settings.alerts.error_rate:
        calm = health.now - health.last_failure
        if calm <= MINUTE or (health.last_request or 0) <= health.last_failure:
            return Verdict(theme.BAD, "Requests are failing")
        if not is_delayed:
            return Verdict(theme.WARNING, f"Requests were failing until {format.ago(calm)}")
    if is_delayed:
        return Verdict(theme.WARNING, "Requests are delayed")
    if troubled := sum(state in OUT or state == "degraded" for state in states.values()):
        models = f"{format.plural(troubled, 'model')} {'has' if troubled == 1 else 'have'} problems"
        return Verdict(
            theme.WARNING, f"Requests are answered, but {models}" if recent.answered else models
        )
    if recent.answered:
        return Verdict(theme.GOOD, "Requests are answered")
    return Verdict(theme.NEUTRAL, "No recent requests")


def draw(health: Health, *, is_current: bool) -> None:
    """Figures that could not be refreshed get no verdict."""
    color, headline = of(health, session.settings())
    if not is_current:
        color, headline = theme.NEUTRAL, "The present state is unknown"
    row = st.container(key="health-verdict", horizontal=True, vertical_alignment="center")
    row.html(
        f'<div class="atlas-verdict" style="--color:{color}"><strong>{escape(headline)}</strong>'
        f"<span>{escape(_facts(health))}</span></div>"
    )
    if health.traffic == "sandbox":
        row.markdown(f"{theme.SCRIPTED_BADGE} :small[Sandbox traffic only]", width="content")
    if incidents := health.incidents:
        row.page_link(
            "pages/alerts.py",
            label=f"{format.plural(len(incidents), 'incident')} open",
            icon=":material/notifications_active:",
            help=literal(wording.listed([each.title for each in incidents])),
            query_params={"incident": incidents[0].id} if len(incidents) == 1 else None,
        )


def _facts(health: Health) -> str:
    recent, facts = health.recent, []
    if recent.count:
        requests = format.plural(recent.count, "request")
        facts.append(f"{recent.failed:,} of {requests} failed in the last 5 minutes")
    if health.is_retrying:
        facts.append("calls are waiting to retry")
    if queued := sum(tile.in_flight.queued for tile in health.models):
        facts.append(f"{format.plural(queued, 'call')} queued")
    if health.last_request is not None:
        facts.append(f"last request {format.ago(health.now - health.last_request)}")
    read = format.local(health.now, session.viewer().zone)
    line = " · ".join([*facts, f"updated {read:%H:%M:%S %Z}"])
    return line[0].upper() + line[1:]
