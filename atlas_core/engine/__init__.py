"""Wires providers, resilience, budgets and the store together."""

from atlas_core.engine.core import Engine

__all__ = ["Engine"]
