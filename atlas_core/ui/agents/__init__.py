"""The Agents page: agents, the tools that they can have, and MCP servers."""
