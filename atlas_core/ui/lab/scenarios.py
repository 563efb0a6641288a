"""Choosing a scenario, and editing it."""

from typing import Any

import streamlit as st

from atlas_core.errors import SettingsError
from atlas_core.simulation.scenario import Scenario, shipped
from atlas_core.ui import notices
from atlas_core.ui.lab.experiment import Experiment, configs
from atlas_core.ui.save import Draft
from atlas_core.ui.text import literal

_KEPT: dict[str, Any] = {"width": 220, "persist_state": "session"}


def choose(draft: Draft) -> Experiment | None:
    if not (chains := list(draft.saved.chains)):
        notices.empty("No chain yet", "Add one on the Chains page, then try it here.")
        return None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chain = st.selectbox("Chain", chains, key="lab.chain", **_KEPT)
        names = list(shipped())
        name = st.selectbox("Scenario", names, names.index("outage"), key="lab.scenario", **_KEPT)
    about = st.container()
    with st.expander("Edit the scenario", icon=":material/edit:"):
        text = st.text_area(
            "Scenario file",
            shipped()[name].read_text(encoding="utf-8"),
            height=300,
            key=f"lab.scenario.{name}",
            persist_state="session",
            help="Edits last for this session. Download the file to keep it for `atlas simulate`.",
        )
        st.download_button("Download", text, f"{name}.toml", icon=":material/download:")
    try:
        scenario = Scenario.from_text(text)
    except SettingsError as failure:
        notices.error(failure)
        return None
    about.caption(literal(scenario.description))
    return Experiment(*configs(draft, chain), scenario, name, text)
