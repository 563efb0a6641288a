"""The doctor on the Providers page: what it will cost, and then what it found."""

from dataclasses import replace

import streamlit as st

from atlas_core.common.model_name import ModelName
from atlas_core.providers.endpoint import Endpoint
from atlas_core.services.doctor import ModelReport
from atlas_core.ui import format, notices, save, session
from atlas_core.ui.text import literal

_JOB = "doctor.job"
_CHECKED = "doctor.checked"
_BADGES = {
    "ok": ":green-badge[:material/check: Works]",
    "warning": ":orange-badge[:material/warning: Weak]",
    "failed": ":red-badge[:material/close: Failed]",
    "skipped": ":gray-badge[Skipped]",
}


def draw() -> None:
    """A run goes on while the viewer is elsewhere, and its reports stay until the next one."""
    doctor = session.services().doctor
    purpose = "Tries each model for real: text, a stream, a tool call, JSON and an image."
    with notices.card("Check your models", purpose):
        plan = doctor.plan()
        everything = [each.model for each in plan.models]
        if not everything:
            st.markdown("There is no real model to try. Add one to a chain first.")
            return
        chosen = st.multiselect(
            "Models", everything, placeholder="All of them", key="doctor.models"
        )
        if chosen:
            plan = replace(plan, models=tuple(each for each in plan.models if each.model in chosen))
        job, *_ = st.session_state.get(_JOB, (None,))
        running = bool(job and not job.outcome.done())
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(literal(plan.summary), width="stretch")
            if st.button("Run checks", type="primary", disabled=running) and not running:
                reports: list[ModelReport] = []
                job = session.submit(doctor.run(plan, reports.append))
                st.session_state[_JOB] = (job, len(plan.models), reports)
                st.session_state[_CHECKED] = (session.now(), _endpoints())
                st.rerun()
    if running:
        _progress()
    elif job:
        time, then = st.session_state[_CHECKED]
        st.caption(f"Checked on {format.moment(time, session.viewer().zone)}.")
        now = _endpoints()
        with notices.reported():
            for report in job.outcome.result():
                provider = ModelName.parse(report.model).provider
                if then.get(provider) == now.get(provider):
                    _report(report)
                else:
                    save.warn(f"{report.model} has changed since its checks. Run them again.")


def _endpoints() -> dict[str, Endpoint]:
    providers = session.services().providers
    return {name: providers.endpoint(name) for name in session.settings().all_providers}


@st.fragment(run_every=0.5)
def _progress() -> None:
    job, total, reports = st.session_state[_JOB]
    if job.outcome.done():
        st.rerun()
    st.progress(len(reports) / total, f"Checked {len(reports)} of {format.plural(total, 'model')}")
    for report in tuple(reports):
        _report(report)


def _report(report: ModelReport) -> None:
    cost = f"The checks cost {format.money(report.cost)}." if report.cost else ""
    with notices.card(literal(report.model), literal(cost)):
        with st.container(gap="xsmall"):
            # The checks after a first failure were not tried, and have nothing to say.
            for finding in filter(lambda each: each.detail, report.findings):
                with st.container(horizontal=True):
                    st.markdown(_BADGES[finding.outcome], width=90)
                    st.markdown(f"**{finding.check[0].upper()}{finding.check[1:]}**", width=90)
                    st.markdown(literal(finding.detail), width="stretch")
        if report.advice:
            lines = "\n".join(f"- {literal(line)}" for line in report.advice)
            st.info(f"**What to change**\n\n{lines}")
