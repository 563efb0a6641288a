"""The foot of the page: the agent, Stop and the input."""

import streamlit as st

from atlas_core.access import Viewer
from atlas_core.chat.service import View
from atlas_core.errors import AtlasError
from atlas_core.ui import notices, session, text, theme
from atlas_core.ui.chat import attachments, state

_INPUT = "chat.input"


def draw(view: View | None) -> str | None:
    """Returns the chosen agent; None where there is none to choose."""
    settings = session.engine().settings
    agents = list(settings.all_agents)
    if st.session_state.get(state.AGENT) not in agents:
        st.session_state[state.AGENT] = next(iter(agents), None)
    running = view is not None and view.running
    with st.bottom:
        with st.container():
            if problem := st.session_state.pop(state.PROBLEM, None):
                notices.error(problem)
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="chat-bar"):
            agent: str | None = st.selectbox(
                "Agent",
                agents,
                key=state.AGENT,
                label_visibility="collapsed",
                icon=":material/smart_toy:",
                width=170,
                disabled=running or not agents,
                persist_state="session",
            )
            st.caption(_route(agent) if agent else "No agent yet", wrap=False)
            if view and running:
                name = view.conversation.name
                st.button("Stop", icon=":material/stop_circle:", on_click=state.stop, args=(name,))
        st.chat_input(
            "Send a message",
            key=_INPUT,
            accept_file="multiple",
            file_type=attachments.EXTENSIONS,
            disabled=running or agent is None,
            on_submit=_submit,
        )
    return agent


def is_scripted(agent: str) -> bool:
    engine = session.engine()
    models = engine.models_of(engine.settings.agent(agent).chain)
    return all(map(engine.settings.is_scripted, models))


def _route(agent: str) -> str:
    engine = session.engine()
    models = " → ".join(map(text.literal, engine.models_of(engine.settings.agent(agent).chain)))
    return f"{theme.SCRIPTED_BADGE} {models}" if is_scripted(agent) else models


@state.action
def _submit(viewer: Viewer) -> None:
    message = st.session_state[_INPUT]
    try:
        images = tuple(map(attachments.read, message.files))
        state.send(viewer, st.session_state[state.AGENT], message.text, images)
    except AtlasError:
        # It was not stored, so the only copy goes back where it was typed.
        st.session_state[_INPUT] = message.text
        raise
