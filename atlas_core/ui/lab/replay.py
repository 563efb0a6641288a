"""Choosing a span of the log, and showing how faithfully it replays."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from atlas_core.errors import InvalidRequestError
from atlas_core.records.log_links import format_time, parse_time
from atlas_core.simulation.incident import RecordedIncident
from atlas_core.simulation.report import Report, disagreements
from atlas_core.ui import charts, format, notices, save, session, widget_keys
from atlas_core.ui.lab import figures
from atlas_core.ui.lab.experiment import Experiment, configs, remembered, report
from atlas_core.ui.text import literal

_SPAN, _REFRESH = "lab.span", "lab.refresh"
_TIME_HELP = "An age such as 30m or 24h, or a time such as 2027-03-01T14:00Z."


def choose(draft: save.Draft) -> Experiment | None:
    lab = session.services().lab
    row = st.container(horizontal=True, vertical_alignment="bottom")
    since, until = _span(row)
    chains = lab.chains_called(since, until)
    if not chains:
        advice = "Choose a longer span, or follow the link from an alert."
        notices.empty("No chain was called in this span", advice, icon=":material/history:")
        return None
    asked = st.query_params.get("chain")
    key = widget_keys.showing("lab.replayed_chain", asked if asked in chains else chains[0])
    chain = row.selectbox("Chain", chains, **_in_address("chain", key))
    st.query_params["chain"] = chain
    row.page_link(
        "pages/log.py",
        query_params={"since": format_time(since), "until": format_time(until + 1), "chain": chain},
        label="See it in the log",
        icon=":material/receipt_long:",
    )

    work = lab.incident_reader(chain, since, until)
    incident = remembered("incidents", (chain, since, until), work, most=1, doing="Reading the log")
    span = f"{chain} {since} {until}"
    experiment = Experiment(*configs(draft, chain, incident), incident, "This incident", span)
    _fidelity(experiment, incident)
    return experiment


def _in_address(parameter: str, key: str) -> dict[str, Any]:
    """The arguments of a widget whose value is a parameter of the page's address."""

    def keep() -> None:
        st.query_params[parameter] = st.session_state[key]

    return {"key": key, "on_change": keep, "persist_state": "session", "width": 200}


def _span(row: DeltaGenerator) -> tuple[float, float]:
    """Ages and the present stand still while the viewer stays, so that sliders compare alike."""
    texts = []
    for label, name, first in (("From", "since", "1h"), ("Until", "until", "")):
        key = widget_keys.showing(f"{_SPAN}.{name}", st.query_params.get(name, first))
        options = _in_address(name, key)
        texts.append(row.text_input(label, help=_TIME_HELP, placeholder="Now", **options))
    # Streamlit forgets a button that a run leaves out.
    has_returned = _REFRESH not in st.session_state
    if row.button("Refresh", key=_REFRESH, icon=":material/refresh:") or has_returned:
        st.session_state.pop(_SPAN, None)
    if st.session_state.get(_SPAN, (None,))[0] != texts:
        now = session.now()
        since, until = (min(now, parse_time(text, now)) if text.strip() else now for text in texts)
        st.session_state[_SPAN] = (texts, (since, until))
    since, until = st.session_state[_SPAN][1]
    if since >= until:
        raise InvalidRequestError("From must be in the past, and before Until.")
    start, end = (format.moment(at, session.viewer().zone, seconds=True) for at in (since, until))
    st.caption(f"The log from {start} to {end}.")
    return since, until


def _fidelity(experiment: Experiment, incident: RecordedIncident) -> None:
    chain, zone = experiment.config.chain, session.viewer().zone
    then = session.services().lab.settings_during(incident, experiment.config)
    replayed = report(experiment, then.config)
    purpose = (
        f"From {format.moment(incident.since, zone)}, under the settings then ({then.source})."
    )
    with notices.card("Does the replay match the record?", literal(purpose)):
        table, chart = st.columns([2, 3])
        with table:
            _verdict(incident.recorded, replayed)
            if not then.has_chain:
                st.caption("This chain was not in the saved settings, so their defaults stand in.")
            if then.changed:
                st.caption("The settings changed during this span. Narrow it for a closer match.")
            if incident.left_out:
                left_out = format.plural(incident.left_out, "call")
                st.caption(f"Left out: {left_out} cancelled, refused by a budget or not for text.")
        with chart:
            alt = "What is known of each model over the span"
            models = list(
                dict.fromkeys([*replayed.models, *experiment.config.settings.models_of(chain)])
            )
            charts.show(figures.evidence(incident, models), key="lab.evidence", alt=alt)
            st.caption("Grey: no request went there, so the model's behaviour is an estimate.")


def _verdict(recorded: Report, replayed: Report) -> None:
    if off := disagreements(recorded, replayed):
        save.warn(f"The replay is off in {' and '.join(off)}, so trust what follows less.")
    else:
        st.success("The replay matches the record.", icon=":material/check_circle:")
    st.table(
        {
            "": ["Requests", "Answered", "Attempts", "Hedges, probes", "p95 wait"],
            **{
                name: [
                    format.count(run.requests),
                    literal(format.percent(run.share_answered)),
                    format.count(run.attempts),
                    f"{format.count(run.extra.hedges)}, {format.count(run.extra.probes)}",
                    literal(format.duration(run.p95)),
                ]
                for name, run in (("Recorded", recorded), ("Replayed", replayed))
            },
        },
        border="horizontal",
    )
