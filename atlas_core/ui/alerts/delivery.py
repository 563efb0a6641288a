"""Where notices go: destinations are listed, tested, added and removed."""

from collections.abc import Callable

import streamlit as st

from atlas_core.access import Role
from atlas_core.monitoring.alerts.destinations import NOT_UNDERSTOOD
from atlas_core.monitoring.alerts.notices import dashboard_address
from atlas_core.services.alerts import DestinationInfo
from atlas_core.settings import AlertSettings
from atlas_core.ui import fields, format, notices, save, session
from atlas_core.ui.text import literal

_EXAMPLES = {
    "A webhook": "https://example.com/hook",
    "Slack": "https://hooks.slack.com/services/A/B/C",
    "PagerDuty": "pagerduty://INTEGRATION_KEY@API_KEY",
    "E-mail": "mailtos://USER:PASSWORD@example.com?to=ops@example.com",
}
_FORM = "alerts.destination_form"


def draw() -> None:
    is_admin = session.authorize(Role.OPERATOR).can(Role.ADMIN)
    found = session.services().alerts.destinations()
    # The form comes first, so that no new row moves another button under a double click.
    if is_admin:
        _add()
    with notices.card("Destinations", "URLs are secrets, and are never shown."):
        for destination in found:
            _destination(destination, removable=is_admin)
        if not found:
            st.markdown("None yet." if is_admin else "None yet. An admin can add one here.")
    if is_admin:
        _edit()


def _destination(destination: DestinationInfo, *, removable: bool) -> None:
    name, service = destination.name, destination.service or "Unknown service"
    source = "from a variable" if destination.added is None else "stored encrypted"
    box = st.container(key=f"destination {name}", gap="xsmall")
    row = box.container(horizontal=True, vertical_alignment="center")
    row.markdown(f"**{literal(name)}** :gray[· {literal(service)}, {source}]", width="stretch")
    tested = destination.service and row.button(
        "Send a test", key=f"test {name}", icon=":material/send:"
    )
    can_remove = removable and destination.added is not None
    if can_remove and row.button("Remove", key=f"remove {name} {destination.added}"):
        _confirm_removal(destination)
    with box:
        if destination.service is None:
            st.error(literal(NOT_UNDERSTOOD), icon=":material/error:")
        elif tested:
            _test(lambda: session.services().alerts.send_test(name))


def _test(send: Callable[[], str]) -> None:
    with notices.reported():
        with st.spinner("Sending…"):
            error = send()
        if error:
            st.error(literal(f"The test failed. {error}"), icon=":material/error:")
        else:
            time = format.local(session.now(), session.viewer().zone)
            st.success(
                f"The test was delivered at {time:%H:%M:%S}.", icon=":material/check_circle:"
            )


def _add() -> None:
    service, number = session.services().alerts, st.session_state.get(_FORM, 0)
    card = notices.card("Add a destination", "Any URL that Apprise understands.")
    with card, st.form(f"{_FORM} {number}", border=False):
        wide, narrow = st.columns([2, 1])
        address = wide.text_input(
            "URL", type="password", autocomplete="off", key=f"{_FORM} address {number}"
        )
        name = narrow.text_input(
            "Name", placeholder="By default, the service's", key=f"{_FORM} name {number}"
        )
        row = st.container(horizontal=True)
        adding = row.form_submit_button("Add", type="primary", icon=":material/add:")
        if row.form_submit_button("Test this URL", icon=":material/send:"):
            _test(lambda: service.test_address(address))
        # The second half of a double click finds the form empty.
        elif adding and (address or name or not number):
            with notices.reported():
                notices.confirm(f"Incidents now go to {service.add_destination(name, address)}.")
                st.session_state[_FORM] = number + 1
                st.rerun()
        st.caption("  \n".join(f"{kind}: `{example}`" for kind, example in _EXAMPLES.items()))


@st.dialog("Remove a destination")
def _confirm_removal(destination: DestinationInfo) -> None:
    service = session.services().alerts
    st.markdown(f"**{literal(destination.name)}** will get no more notices. Its URL is deleted.")
    incidents = service.overview(ended=0)
    told = [
        status
        for status in incidents.open
        if any(each.sent and each.destination == destination.name for each in status.deliveries)
    ]
    if told:
        count = format.plural(len(told), "open incident")
        save.warn(f"It will get no notice of the end of {count}.")
    if service.destinations() == [destination]:
        save.warn("It is the only destination. Incidents will show only on this page.")
    row = st.container(horizontal=True)
    if row.button("Remove it", type="primary"):
        removed = service.remove_destination(destination)
        notices.confirm(f"{destination.name} {'is' if removed else 'was already'} removed.")
        st.rerun()
    if row.button("Keep it"):
        st.rerun()


def _edit() -> None:
    draft = save.Draft("alert delivery")
    saved = draft.saved.alerts
    with notices.card("Settings"):
        left, right = st.columns(2)
        left.text_input(
            "Variables that hold URLs",
            disabled=save.read_only(),
            help="Their names, with commas between them. Give every server the same values.",
            **draft.bind(
                ("alerts", "notify_env"),
                default=AlertSettings().notify_env,
                show=", ".join,
                read=lambda names: names.replace(",", " ").split(),
            ),
        )
        with right:
            label = "The dashboard's URL"
            fields.field(draft, ("alerts",), AlertSettings, "dashboard_url", label=label)
            st.caption(f"Links in notices lead to {literal(dashboard_address(saved))}.")
    draft.review(note="Alert delivery")
