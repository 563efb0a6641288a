"""A fake provider for the tests of programs that use Atlas."""

from atlas_core.providers.scripted import Call, Fail, Hang, Raw, Received, Say
from atlas_core.testing.fake import Fake

__all__ = ["Call", "Fail", "Fake", "Hang", "Raw", "Received", "Say"]
