"""The scripted provider that lets Atlas work with no key."""

from atlas_core.providers.sandbox.provider import FAULTS, MODELS, Sandbox
from atlas_core.providers.sandbox.scenes import SPEND_PROMPT, SUGGESTIONS, Suggestion

__all__ = ["FAULTS", "MODELS", "SPEND_PROMPT", "SUGGESTIONS", "Sandbox", "Suggestion"]
