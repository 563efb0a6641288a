"""Drain, close, probe and drill: their controls, and how each went."""

from collections.abc import Callable, Coroutine, Mapping
from typing import Any, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from atlas_core.calls.replies import Result
from atlas_core.common.model_name import ModelName
from atlas_core.errors import AllModelsFailedError, AtlasError
from atlas_core.monitoring.tiles import State, Tile
from atlas_core.services.operations import LONGEST_REASON
from atlas_core.ui import format, notices, session, theme
from atlas_core.ui.health import wording
from atlas_core.ui.text import literal

REFRESH_SECONDS = 3

_ASKED, _TESTS, _WARNED = "health.asked", "health.tests", "health.warned"
_EXPIRIES = {"15 minutes": 900, "1 hour": 3600, "4 hours": 14400, "1 day": 86400, "1 week": 604800}
# A click this soon after a test's result is the second half of a double click.
_REPEAT_SECONDS = 1.0


class _TestResult(NamedTuple):
    time: float
    outcome: Result | AtlasError


def ask(action: Callable[[], None]) -> None:
    """A callback, so that no refresh loses the click: the next full run carries out `action`."""
    st.session_state[_ASKED] = action


def is_asked() -> bool:
    return _ASKED in st.session_state


def open_dialog() -> None:
    # A dialog never opens on the result of an earlier visit.
    st.session_state[_TESTS] = {}
    if action := st.session_state.pop(_ASKED, None):
        action()


def buttons(row: DeltaGenerator, tile: Tile) -> None:
    """What can be done to the model now, other than a drain."""
    operations, name = session.services().operations, ModelName.parse(tile.name)
    # Only a process that has the provider in its settings can send anything there.
    can_probe = name.id and name.provider in session.settings().all_providers
    if can_probe and row.button("Probe", key=f"probe {tile.name}"):
        _test(tile.name, lambda: operations.probe(tile.name))
    if tile.breaker and row.button("Close breaker", key=f"close {tile.name}"):
        operations.close_breaker(tile.name)
        notices.confirm(f"The breaker of {tile.name} is closed.")
        st.rerun()
    if drain := tile.drain:
        label = "Lift drain" if drain.name == tile.name else f"Lift drain of {literal(drain.name)}"
        if row.button(label, key=f"lift {drain.name}"):
            operations.undrain(drain.name)
            notices.confirm(f"The drain of {drain.name} is lifted.")
            st.rerun()


def drain_form(name: str) -> None:
    """It warns of what a drain would leave with no model, also where that changed meanwhile."""
    operations, provider = session.services().operations, ModelName.parse(name).provider
    st.markdown("**Drain**  \n:small[:gray[No process sends anything there until the drain ends.]]")
    scopes = {name: "This model", provider: f"All of {literal(provider)}"}
    target = st.radio(
        "What to drain",
        list(scopes),
        format_func=scopes.__getitem__,
        horizontal=True,
        label_visibility="collapsed",
    )
    stranded = session.services().health.stranded_by(target)
    warned, st.session_state[_WARNED] = st.session_state.get(_WARNED, set()), set(stranded)
    with st.container():
        if stranded:
            st.warning(literal(_warning(stranded)), icon=":material/warning:")
    with st.form("health.drain", border=False):
        reason = st.text_input("Reason", max_chars=LONGEST_REASON)
        expiry = st.selectbox("Ends after", list(_EXPIRIES), index=1)
        if not st.form_submit_button("Drain", type="primary"):
            return
        if not stranded.keys() <= warned:
            st.info("Nothing was drained. Read the new warning, and press Drain again to go on.")
            return
        with notices.reported():
            operations.drain(target, reason=reason, seconds=_EXPIRIES[expiry])
            notices.confirm(f"{target} is drained for {expiry}.")
            st.rerun()


def _warning(stranded: Mapping[str, Mapping[str, State]]) -> str:
    others = {model: state for each in stranded.values() for model, state in each.items()}
    states = [f"{name}: {theme.model_state(state).label.lower()}" for name, state in others.items()]
    why = f" {wording.listed(states)}." if states else ""
    return f"It leaves no model for {', '.join(stranded)}, so those calls will fail.{why}"


@st.dialog("Drill", icon=":material/fire_truck:", on_dismiss="rerun")
def drill(chain: str, backups: list[str]) -> None:
    st.markdown(
        f"Atlas sends one small request through chain **{literal(chain)}**, and simulates a "
        "failure of the models before the backup. The backup is really asked. No breaker or alert "
        "counts it."
    )
    with st.form("health.drill", border=False):
        backup = st.radio("Backup to prove", backups, format_func=literal)
        if st.form_submit_button("Run the drill", type="primary"):
            _test(backup, lambda: session.services().operations.drill(chain, backup))
    show_test(backup)


def _test(model: str, send: Callable[[], Coroutine[Any, Any, Result]]) -> None:
    results: dict[str, _TestResult] = st.session_state[_TESTS]
    if model in results and session.now() - results[model].time < _REPEAT_SECONDS:
        return
    outcome: Result | AtlasError
    with st.spinner("Waiting for the answer…"):
        try:
            outcome = session.call(send())
        except AtlasError as failure:
            outcome = failure
        results[model] = _TestResult(session.now(), outcome)


def show_test(model: str) -> None:
    """How this dialog's latest probe or drill of `model` went, if there was one."""
    with st.container(gap="xsmall"):
        if model not in st.session_state[_TESTS]:
            return
        time, outcome = st.session_state[_TESTS][model]
        at = f"{format.local(time, session.viewer().zone):%H:%M:%S}"
        if isinstance(outcome, AllModelsFailedError):
            # Its own message would blame the models that a drill only made to fail.
            notices.error(outcome.errors[-1])
        elif isinstance(outcome, AtlasError):
            notices.error(outcome)
        else:
            took, cost = format.duration(outcome.duration), format.money(outcome.cost)
            answer = f"{outcome.model} answered in {took}, at {at}. Cost: {cost}."
            st.success(literal(answer), icon=":material/check_circle:")
        if outcome.request_id:
            query = {"request": outcome.request_id}
            st.page_link("pages/log.py", label="Its timeline", query_params=query)
