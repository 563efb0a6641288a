"""The empty chat: how to connect a model, and what can be seen without one."""

import streamlit as st

from atlas_core.access import Role, Viewer
from atlas_core.demo.sandbox import SUGGESTIONS, SuggestedPrompt
from atlas_core.ui import notices, outage, session, text, theme
from atlas_core.ui.chat import state
from atlas_core.ui.chat.composer import is_scripted


def draw(viewer: Viewer) -> None:
    settings = session.settings()
    notices.heading("Chat", "Ask an agent. If its model fails, the next one in its chain answers.")
    unconnected = all(map(settings.is_scripted, settings.all_providers))
    if unconnected:
        # An outage's charts need the top of a laptop's screen.
        above, panel, below = st.container(), st.container(), st.container()
        with below if outage.has_begun() else above:
            _connect(viewer)
        if viewer.can(Role.OPERATOR):
            with panel:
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
    advice = (
        "Add a provider's key, or the URL of a local model on Ollama, llama.cpp or vLLM. "
        "Until then a scripted sandbox answers, free of charge and with no network."
    )
    with notices.card("No model is connected yet", advice):
        if not viewer.can(Role.ADMIN):
            st.caption("An admin can connect one on the Providers page.")
        elif st.button(
            "Connect a provider or a local model", icon=":material/power:", type="primary"
        ):
            st.switch_page("pages/providers.py")


def _introduce(name: str) -> None:
    agent = session.settings().agent(name)
    can = f"It can use {', '.join(agent.tools)}. " if agent.tools else ""
    advice = text.literal(f"{can}Type a message below, or choose another agent there.")
    notices.empty(f"Ask {text.literal(name)}", advice, icon=":material/smart_toy:")


def _suggest(suggestions: list[SuggestedPrompt]) -> None:
    if not suggestions:
        return
    purpose = "The sandbox acts out the ways in which an agent goes wrong."
    with (
        notices.card(f"Watch a guard at work {theme.SCRIPTED_BADGE}", purpose),
        st.container(horizontal=True, gap="xsmall", key="chat-suggestions"),
    ):
        for suggestion in suggestions:
            st.button(suggestion.label, size="small", on_click=_send_suggestion, args=(suggestion,))


@state.action
def _send_suggestion(suggestion: SuggestedPrompt) -> None:
    state.send(suggestion.agent, suggestion.prompt)
