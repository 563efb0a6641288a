"""Which conversation a browser tab has open, and what its buttons do."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import ParamSpec

import streamlit as st

from atlas_core.errors import AtlasError
from atlas_core.events import new_id
from atlas_core.messages import Document, Image
from atlas_core.records.conversations import Conversation
from atlas_core.services.chat import ChatService
from atlas_core.services.chat.service import ConversationView
from atlas_core.services.chat.turns import Turn
from atlas_core.ui import session

Arguments = ParamSpec("Arguments")

STYLE = Path(__file__).with_name("style.css")
#: Keys in the session's state.
AGENT = "chat.agent"
CHAIN = "chat.chain"
PROBLEM = "chat.problem"
#: The run whose question is being edited.
EDITING = "chat.editing"
_SHOWN = "chat.shown"
_OPEN = "chat.open"
_TURNS = "chat.turns"
_ADDRESS = "conversation"
#: Turns drawn at first, so that a long conversation costs no more than a short one.
_PAGE = 12


def chat() -> ChatService:
    return session.services().chat


def action(act: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """A callback that shows its failure above the input."""

    @wraps(act)
    def callback(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        try:
            act(*args, **kwargs)
        except AtlasError as error:
            st.session_state[PROBLEM] = error

    return callback


def open_view() -> ConversationView | None:
    """The conversation in the address or, on return from another page, the one left open."""
    known = st.session_state.get(_OPEN)
    # Within this page, an address with no conversation comes from the browser's Back button.
    name = st.query_params.get(_ADDRESS, known if session.came_from_another_page() else None)
    if name is None:
        show(None)
        return None
    if name != known or _ADDRESS not in st.query_params:
        show(name)
    view = chat().view(name, st.session_state[_TURNS])
    if view is None:
        show(None)
        st.session_state[PROBLEM] = AtlasError(
            "You have no conversation at that URL; it may have been deleted. "
            "Choose one in the sidebar, or start a new one here."
        )
    elif st.session_state.get(_SHOWN) != name:
        st.session_state[AGENT] = view.conversation.agent
        if not view.running:  # A run's choice of chain is stored with its ending.
            ending = view.turns[-1].ending if view.turns else None
            st.session_state.update({CHAIN: ending and ending.chain, _SHOWN: name})
    return view


def show(name: str | None) -> None:
    """Open a conversation, or an empty chat."""
    if name != st.session_state.get(_OPEN):
        st.session_state.update({CHAIN: None, EDITING: None, _SHOWN: None})
    st.session_state[_OPEN], st.session_state[_TURNS] = name, _PAGE
    if name is None:
        st.query_params.pop(_ADDRESS, None)
    else:
        st.query_params[_ADDRESS] = name


def input_key() -> str:
    """Each conversation has an input of its own, so that typed text does not follow to another."""
    return f"chat.input.{st.session_state.get(_OPEN) or ''}"


def show_earlier() -> None:
    st.session_state[_TURNS] += 2 * _PAGE


def send(agent: str, text: str, files: tuple[Image | Document, ...] = ()) -> None:
    name, chain = st.session_state.get(_OPEN), st.session_state.get(CHAIN)
    if name is not None and chat().view(name, 1) is None:
        show(None)
        raise AtlasError(
            "That conversation was deleted, perhaps in another tab. "
            "Your message is still here: send it again to start a new one."
        )
    name = new_id() if name is None else name
    session.call(chat().send(name, agent, text, files, chain=chain))
    _show_sent(name, agent, chain)


@action
def edit(name: str, turn: Turn, agent: str, key: str) -> None:
    chain, text = st.session_state.get(CHAIN), st.session_state[key]
    _show_sent(session.call(chat().edit(name, turn, agent, text, chain=chain)), agent, chain)


def _show_sent(name: str, agent: str, chain: str | None) -> None:
    show(name)
    st.session_state.update({AGENT: agent, CHAIN: chain, _SHOWN: name})


@action
def resume(conversation: Conversation, agent: str) -> None:
    chain = st.session_state.get(CHAIN)
    session.call(chat().resume(conversation.name, agent, chain=chain, shown=conversation.length))


@action
def stop(name: str) -> None:
    session.call(chat().stop(name))


@action
def decide(name: str, ticket: str, approved: bool) -> None:
    session.call(chat().decide(name, ticket, approved=approved))
