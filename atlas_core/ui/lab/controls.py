"""The draft: a slider for each parameter, then Apply and Roll back."""

import streamlit as st

from atlas_core.access import Role
from atlas_core.simulation.parameters import PARAMETERS, Overrides, current_values, edits
from atlas_core.simulation.simulator import ChainConfig
from atlas_core.ui import notices, save, session, sliders
from atlas_core.ui.chains import breaker

_TABS = {
    "Retries": ("retry",),
    "Hedging": ("hedging", "chain"),
    "Breaker": ("breaker",),
    "Timeouts": ("timeouts",),
}
_APPLIED = "lab.applied"


def draw(draft: save.Draft, config: ChainConfig) -> None:
    """For a pool, or a chain that only the log knows, the sliders edit the defaults."""
    chain = config.chain if config.chain in draft.saved.chains else None
    # Tabs keep every slider level with the figures that it moves.
    tabs = st.container(border=True).tabs(list(_TABS))
    for tables, tab in zip(_TABS.values(), tabs, strict=True):
        with tab:
            for parameter in PARAMETERS:
                if parameter.table in tables and (chain or parameter.table != "chain"):
                    sliders.draw(draft, chain, parameter)
            if "breaker" in tables:
                breaker.sources(config.settings, config.settings.models_of(config.chain))


def move_to(draft: save.Draft, config: ChainConfig, overrides: Overrides) -> None:
    """Set every slider to the saved value, or to its override."""
    draft.model.revert(*edits(draft.saved, config.chain, current_values(config)))
    draft.edit(edits(draft.saved, config.chain, overrides))


def review(draft: save.Draft) -> None:
    """The draft's difference with Apply, and Roll back once it is applied."""
    settings = session.services().settings
    if not session.viewer().can(Role.ADMIN):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Only an admin can apply a draft.")
            if draft.model.changes():
                st.button("Discard", on_click=draft.reset)
        return

    def remember() -> None:
        st.session_state[_APPLIED] = settings.in_force()[0]

    if (applied := st.session_state.get(_APPLIED)) == settings.in_force()[0]:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown(f"Applied as revision {applied}.", width="stretch")
            if st.button("Roll back", icon=":material/history:"):
                with notices.reported():
                    before = settings.revision(applied - 1).settings
                    save.commit(before, base=applied, note=f"Roll back to revision {applied - 1}")
                    draft.reset()
                    st.rerun()
    draft.review(note="From the lab", label="Apply", on_save=remember)
