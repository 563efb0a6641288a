"""The empty chat: how to connect a model, and what can be seen without one."""

import streamlit as st

from atlas_core.access import Role, Viewer
from atlas_core.providers.sandbox import SUGGESTIONS, Suggestion
from atlas_core.ui import notices, outage, session, text
from atlas_core.ui.chat import state
from atlas_core.ui.chat.composer import is_scripted


def draw(viewer: Viewer) -> None:
    settings = session.engine().settings
    notices.heading("Chat", "Ask an agent. If its model fails, the next one in its chain answers.")
    unconnected = all(map(settings.is_scripted, settings.all_providers))
    if unconnected:
        _connect(viewer)
        if viewer.can(Role.OPERATOR):
            outage.panel()
    elif not settings.all_agents:
        advice = "An agent needs a chain of models to ask. An admin adds one on the Chains page."
        row = notices.empty("No chain yet", advice, icon=":material/link:")
        if viewer.can(Role.ADMIN):
            row.page_link("pages/chains.py", label="Add a chain", icon=":material/add:")
    else:
        _introduce(st.session_state[state.AGENT])
    _suggest([s for s in SUGGESTIONS if s.agent in settings.all_agents and is_scripted(s.agent)])


def _connect(viewer: Viewer) -> None:
    with st.container(border=True, gap="xsmall"):
        st.subheader("Connect a model", icon=":material/power:", anchor=False)
        st.markdown(
            "Until then the **sandbox** answers: it is scripted, free and never leaves this "
            "machine. For real answers, add a provider's key, or the address of a local model "
            "on Ollama, llama.cpp or vLLM."
        )
        if viewer.can(Role.ADMIN):
            st.page_link(
                "pages/providers.py",
                label="**Connect a provider or a local model**",
                icon=":material/arrow_forward:",
            )
        else:
            st.caption("An admin can do that on the Providers page.")


def _introduce(name: str) -> None:
    agent = session.engine().settings.agent(name)
    with st.container(border=True, gap="xsmall"):
        st.subheader(text.literal(name), icon=":material/smart_toy:", anchor=False)
        can = f"It can use {', '.join(agent.tools)}." if agent.tools else "It has no tools."
        text.plain(f"{can} Type below, or choose another agent there.", muted=True)


def _suggest(suggestions: list[Suggestion]) -> None:
    if suggestions:
        st.caption("Or watch a guard at work, acted out by the sandbox:")
    with st.container(horizontal=True, gap="xsmall", key="chat-suggestions"):
        for suggestion in suggestions:
            st.button(suggestion.label, on_click=_act_out, args=(suggestion,))


@state.action
def _act_out(viewer: Viewer, suggestion: Suggestion) -> None:
    state.send(viewer, suggestion.agent, suggestion.prompt)
