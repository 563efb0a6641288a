"""Agents with their tools, approvals, limits and output checks, and MCP servers."""

from atlas_core.access import Role
from atlas_core.ui import notices, session
from atlas_core.ui.agents import catalog, editor, servers

session.authorize(Role.ADMIN)
notices.heading(
    "Agents", "What each agent is told, which tools it may use, and where it must stop."
)

views = {"Agents": editor.draw, "Tools": catalog.draw, "MCP servers": servers.draw}
notices.tabs(views)
