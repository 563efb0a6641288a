"""Agents: a model, tools and guards in a loop."""
