"""Adds, edits, tests and deletes one MCP server. A command is shown, and never edited."""

import shlex

import streamlit as st

from atlas_core.settings import McpSettings
from atlas_core.ui import fields, notices, session, toolbar
from atlas_core.ui.agents import catalog, widgets
from atlas_core.ui.save import Draft, KeyPath


def draw() -> None:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        name = toolbar.choose("server", "MCP server", list(session.settings().mcp))
    if name is None:
        notices.empty(
            "No MCP server yet",
            "Choose New server to add one by its address. One that Atlas starts with a command "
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
        _test(name, is_saved=saved is not None)
    with left:
        with notices.card("Connection"):
            _connection(draft, path, saved)
        with notices.card("Loop detection", "Say which repeated calls are no loop."):
            _marks(draft, name)
    with st.bottom:
        draft.review(
            note=f"{'Edit' if saved else 'Add'} MCP server {name}",
            on_save=lambda: catalog.listings().pop(name, None),
        )


def _connection(draft: Draft, path: KeyPath, saved: McpSettings | None) -> None:
    if saved and saved.command:
        passed = [f"{variable}=…" for variable in saved.env]
        line = " ".join([*passed, shlex.join(saved.command)])
        st.code(session.redacted(line), language=None, wrap_lines=True)
        st.caption("A command is changed in a settings file, with `atlas config apply`.")
        fields.table(draft, path, McpSettings, names=("timeout",), columns=2)
        return
    fields.field(draft, path, McpSettings, "url", label="Address")
    labels = {"api_key_env": "Variable with its key"}
    names = ("api_key_env", "timeout")
    fields.table(draft, path, McpSettings, names=names, labels=labels, columns=2)


def _marks(draft: Draft, server: str) -> None:
    offered = [tool.name.removeprefix(f"{server}.") for tool in catalog.listings().get(server, ())]
    for key, label in (("polls", "Tools that poll"), ("changes_state", "Tools that change state")):
        about = McpSettings.model_fields[key].description or ""
        widgets.names(draft, ("mcp", server, key), label, offered, placeholder="None", help=about)


def _test(server: str, *, is_saved: bool) -> None:
    listings = catalog.listings()
    if st.button("Test and list tools", icon=":material/cable:", disabled=not is_saved):
        listings.pop(server, None)
        with notices.reported(), st.spinner("Connecting…"):
            listings[server] = session.call(session.services().tools.of_server(server))
    if not is_saved:
        st.caption("Enter its address and save, then test it.")
    elif listings.get(server) == []:
        st.caption("It answered, and offers no tools.")
    else:
        catalog.show(listings.get(server, ()))
