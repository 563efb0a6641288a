"""A chain and its traffic, and the worker processes that simulate them."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import streamlit as st

from atlas_core.simulation.environment import Environment
from atlas_core.simulation.incident import RecordedIncident
from atlas_core.simulation.report import Report
from atlas_core.simulation.simulator import ChainConfig, simulate
from atlas_core.simulation.workers import Workers
from atlas_core.ui import session
from atlas_core.ui.save import Draft

T = TypeVar("T")
_REMEMBERED = 24


@dataclass(frozen=True, slots=True)
class Experiment:
    """What the page simulates."""

    #: The chain under the saved settings.
    config: ChainConfig
    #: The same under the draft; `config` itself while that has no valid change.
    draft: ChainConfig
    environment: Environment
    name: str
    #: Identifies the environment in the cache of reports.
    key: str


def configs(
    draft: Draft, chain: str, incident: RecordedIncident | None = None
) -> tuple[ChainConfig, ChainConfig]:
    """The chain under the saved settings, and under the draft."""
    lab, edited = session.services().lab, draft.preview()
    saved = lab.chain_config(draft.saved, chain, incident)
    if edited is None or edited is draft.saved:
        return saved, saved
    return saved, lab.chain_config(edited, chain, incident)


@st.cache_resource(show_spinner=False, on_release=Workers.close)
def workers() -> Workers:
    return Workers()


def report(experiment: Experiment, config: ChainConfig) -> Report:
    """The run of `config` in the experiment's environment, which the session remembers."""
    # A default that is spelled out gives the same run as one that is left out.
    settings = config.settings
    values = (
        settings.chain_for(config.chain).model_dump(),
        settings.model_dump(exclude={"chains"}),
    )
    about = repr((experiment.key, config.chain, values, config.prices)).encode()
    work = partial(simulate, config, experiment.environment)
    key = hashlib.sha256(about).digest()
    return remembered("reports", key, work, most=_REMEMBERED, doing="Simulating")


def remembered(name: str, key: object, work: Callable[[], T], *, most: int, doing: str) -> T:
    """`work`'s result from another process; the session keeps the `most` last used."""
    kept: dict[object, T] = st.session_state.setdefault(f"lab.{name}", {})
    with st.spinner(doing):
        result = kept[key] = kept.pop(key) if key in kept else workers().call(work)
    while len(kept) > most:
        del kept[next(iter(kept))]
    return result
