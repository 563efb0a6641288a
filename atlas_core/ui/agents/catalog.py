"""The tools that this server knows, and what each one does."""

from collections.abc import Iterable

import streamlit as st

from atlas_core.agents.tools import Tool
from atlas_core.settings import McpSettings
from atlas_core.ui import notices, session, text

_EXAMPLE = '''from atlas_core import tool

@tool
def order_status(order_id: int) -> str:
    """Look an order up."""
    return "shipped"
'''


def listings() -> dict[tuple[str, str], list[Tool]]:
    """What MCP servers offered at this viewer's tests, by `listing_key`. Viewing starts none."""
    listed: dict[tuple[str, str], list[Tool]] = st.session_state.setdefault("agents.listings", {})
    return listed


def listing_key(server: str, own: McpSettings) -> tuple[str, str]:
    """A listing holds only for the address or command that gave it."""
    return server, own.model_dump_json(include={"command", "url", "env", "api_key_env"})


def known_tools() -> dict[str, Tool]:
    keys = (listing_key(*server) for server in session.settings().mcp.items())
    listed = (tool for key in keys for tool in listings().get(key, ()))
    return {**session.services().tools.registered(), **{tool.name: tool for tool in listed}}


def draw() -> None:
    left, right = st.columns([3, 2])
    with left, notices.card("Tools on this server", "Give them to an agent on the Agents tab."):
        show(known_tools().values())
    with right, notices.card("Add your own", "Write typed functions in a file, such as shop.py."):
        st.code(_EXAMPLE, language="python")
        st.caption("Then name it when you start Atlas.")
        st.code("atlas serve --tools shop.py", language="bash")


def show(tools: Iterable[Tool]) -> None:
    for tool in tools:
        traits = {
            ":orange-badge[Needs approval]": tool.approval,
            ":red-badge[Runs code]": tool.runs_code,
            ":violet-badge[Changes state]": tool.changes_state,
            ":blue-badge[Polls]": tool.polls,
            ":gray-badge[Operators only]": tool.reads_log,
        }
        badges = " ".join(badge for badge, holds in traits.items() if holds)
        with st.container(gap=None):
            st.markdown(f"**{text.literal(tool.name, 100)}** {badges}")
            st.caption(text.literal(tool.spec.description.strip().partition("\n")[0], 200))
