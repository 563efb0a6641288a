"""The switches that make the sandbox's models fail."""

import streamlit as st

from atlas_core.demo.sandbox import FAULTS, MODELS
from atlas_core.ui import notices, session, widget_keys

_HEALTHY = "ok"


def draw() -> None:
    faults = session.services().providers.sandbox_faults()
    labels = {_HEALTHY: "Healthy", **FAULTS}
    purpose = "Make a scripted model fail, and watch a chain cope. They last until Atlas restarts."
    with notices.card("Scripted faults", purpose):
        for model in MODELS:
            # Another viewer may have changed it.
            key = widget_keys.showing(f"faults.{model}", faults.get(model, _HEALTHY))
            st.segmented_control(
                f"sandbox/{model}",
                list(labels),
                required=True,
                format_func=labels.__getitem__,
                key=key,
                persist_state="session",
                wrap=True,
                on_change=_switch,
                args=(model, key),
            )
        st.caption(
            "The two models share a key, so a bad one takes both out of use. Lifting a fault "
            "closes the breakers that it opened."
        )


def _switch(model: str, key: str) -> None:
    fault = st.session_state[key]
    session.services().providers.set_sandbox_fault(model, None if fault == _HEALTHY else fault)
