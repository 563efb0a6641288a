"""What the log says of a chain's models. It is kept briefly, so that sliders stay quick."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from atlas_core.access import Role
from atlas_core.common.durations import MINUTE
from atlas_core.simulation.measured import MeasuredLatency
from atlas_core.ui import session

T = TypeVar("T")
_STATE_SECONDS = 10


def latencies(models: Sequence[str]) -> dict[str, MeasuredLatency]:
    """Of each model's good answers in the last week."""
    wanted = sorted(models)
    return _kept("latencies", wanted, MINUTE, lambda: session.services().lab.measured(wanted))


def answers(chain: str) -> dict[str, int]:
    """How many of the chain's calls each model answered in the last day."""
    lab = session.services().lab
    return _kept("answers", chain, _STATE_SECONDS, lambda: lab.answers_by_model(chain))


def states(models: Sequence[str]) -> dict[str, str]:
    """Each model's state, as the Health page has it."""
    known = _kept("states", None, _STATE_SECONDS / 2, session.services().health.states)
    return {model: known.get(model, "unknown") for model in models}


@st.fragment(run_every=_STATE_SECONDS)
def rerun_on_change(shown: dict[str, str]) -> None:
    """Draw the page again once a model's state is no longer the one `shown`."""
    session.authorize(Role.ADMIN)
    if states(list(shown)) != shown:
        st.rerun()


def forget() -> None:
    """Read the log anew at the next use."""
    st.session_state.pop(__name__, None)


def _kept(name: str, about: object, seconds: float, read: Callable[[], T]) -> T:
    kept: dict[str, tuple[object, float, Any]] = st.session_state.setdefault(__name__, {})
    if name not in kept or kept[name][0] != about or session.now() >= kept[name][1]:
        kept[name] = (about, session.now() + seconds, read())
    value: T = kept[name][2]
    return value
