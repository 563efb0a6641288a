"""Where notices go, with a way to try each destination."""

import streamlit as st

from atlas_core.access import Role
from atlas_core.monitoring.alerts.destinations import NOT_UNDERSTOOD
from atlas_core.monitoring.alerts.notices import dashboard_address
from atlas_core.settings import AlertSettings
from atlas_core.ui import fields, notices, save, session
from atlas_core.ui.text import literal

_EXAMPLES = {
    "Slack": "slack://TOKEN_A/TOKEN_B/TOKEN_C",
    "PagerDuty": "pagerduty://INTEGRATION_KEY@API_KEY",
    "E-mail": "mailtos://USER:PASSWORD@example.com?to=ops@example.com",
    "A webhook": "jsons://example.com/hook",
}


def draw() -> None:
    viewer = session.authorize(Role.OPERATOR)
    settings = session.settings().alerts
    found = session.services().alerts.destinations()
    with notices.card("Destinations", "Addresses are secrets, so only their variables are shown."):
        for name, service in found.items():
            _destination(name, service)
        if not found:
            _explain(settings)
    if viewer.can(Role.ADMIN):
        _edit()


def _destination(destination: str, service: str | None) -> None:
    row = st.container(horizontal=True, vertical_alignment="center")
    name = f"**{literal(service or 'Unknown service')}** :gray[from {literal(destination)}]"
    row.markdown(name, width="stretch")
    if service is None:
        st.error(literal(NOT_UNDERSTOOD), icon=":material/error:")
    elif row.button("Send a test", key=f"test {destination}", icon=":material/send:"):
        with st.spinner("Sending…"):
            error = session.services().alerts.send_test(destination)
        if error:
            st.error(literal(f"The test was not delivered. {error}"), icon=":material/error:")
        else:
            st.success("The test was delivered.", icon=":material/check_circle:")


def _explain(settings: AlertSettings) -> None:
    variable = next(iter(settings.notify_env), "a variable named below")
    st.markdown(
        f"None yet. Put one or more Apprise addresses in **{literal(variable)}**, with commas "
        "between them, and start the server again."
    )
    st.markdown("\n".join(f"- {service}: `{address}`" for service, address in _EXAMPLES.items()))


def _edit() -> None:
    draft = save.Draft("alert delivery")
    saved = draft.saved.alerts
    with notices.card("Settings"):
        left, right = st.columns(2)
        left.text_input(
            "Variables that hold addresses",
            disabled=save.read_only(),
            help="Their names, with commas between them.",
            **draft.bind(
                ("alerts", "notify_env"),
                default=AlertSettings().notify_env,
                show=", ".join,
                read=lambda names: names.replace(",", " ").split(),
            ),
        )
        with right:
            label = "The dashboard's address"
            fields.field(draft, ("alerts",), AlertSettings, "dashboard_url", label=label)
            st.caption(f"Links in notices lead to {literal(dashboard_address(saved))}.")
    draft.review(note="Alert delivery")
