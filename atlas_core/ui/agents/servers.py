"""Adds, edits, tests and deletes one MCP server. A command is shown, and never edited."""

import shlex

import streamlit as st

from atlas_core.agents.tools import Tool
from atlas_core.settings import McpSettings
from atlas_core.ui import fields, notices, session, toolbar
from atlas_core.ui.agents import catalog, widgets
from atlas_core.ui.save import Draft, KeyPath, warn


def draw() -> None:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        name = toolbar.choose("server", "MCP server", list(session.settings().mcp))
    if name is None:
        notices.empty(
            "No MCP server yet",
            "Choose New server to add one by its URL. One that Atlas starts with a command "
            "goes into a settings file, for `atlas config apply`.",
            icon=":material/cable:",
        )
        return
    draft = Draft(f"server.{name}")
    path = ("mcp", name)
    saved = draft.saved.mcp.get(name)
    if toolbar.deleting(row, path):
        return

    left, right = st.columns([3, 2])
    # First, so that the marks can be chosen from a listing that has just arrived.
    with right, notices.card("Its tools", "They wait for approval, unless an agent allows them."):
        listed = _test(draft, name)
    with left:
        with notices.card("Connection"):
            _connection(draft, path, saved)
        with notices.card("Loop detection", "Say which repeated calls are no loop."):
            _marks(draft, name, listed)
    with st.bottom:
        draft.review(
            note=f"{'Edit' if saved else 'Add'} MCP server {name}",
            on_discard=None if saved else lambda: toolbar.close("server"),
        )


def _connection(draft: Draft, path: KeyPath, saved: McpSettings | None) -> None:
    if saved and saved.command:
        passed = [f"{variable}=…" for variable in saved.env]
        line = " ".join([*passed, shlex.join(saved.command)])
        st.code(session.redacted(line), language=None, wrap_lines=True)
        st.caption("A command is changed in a settings file, with `atlas config apply`.")
        fields.table(draft, path, McpSettings, names=("timeout",), columns=2)
        return
    fields.field(draft, path, McpSettings, "url", label="URL")
    labels = {"api_key_env": "Variable with its key"}
    names = ("api_key_env", "timeout")
    fields.table(draft, path, McpSettings, names=names, labels=labels, columns=2)


def _marks(draft: Draft, server: str, listed: list[Tool]) -> None:
    offered = [tool.name.removeprefix(f"{server}.") for tool in listed]
    for key, label in (("polls", "Tools that poll"), ("changes_state", "Tools that change state")):
        about = McpSettings.model_fields[key].description or ""
        widgets.names(draft, ("mcp", server, key), label, offered, placeholder="None", help=about)


def _test(draft: Draft, server: str) -> list[Tool]:
    """Test the server as it is on screen, and return the tools that it listed."""
    pressed = st.button("Test and list tools", icon=":material/cable:", key=draft.key("test"))
    settings, listings = draft.preview(), catalog.listings()
    if not settings or server not in settings.mcp:
        (warn if pressed else st.caption)("Give it a valid URL first.")
        return []
    key = catalog.listing_key(server, settings.mcp[server])
    if pressed:
        listings.pop(key, None)
        with notices.reported(), st.spinner("Connecting…"):
            listings[key] = session.call(session.services().tools.of_server(settings, server))
    if key in listings:
        st.caption("At its last test it offered " + ("these." if listings[key] else "no tools."))
    catalog.show(listings.get(key, ()))
    return listings.get(key, [])
