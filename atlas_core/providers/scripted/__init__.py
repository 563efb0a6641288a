"""A scripted provider at the HTTP layer: the sandbox, the test fake and the drills run on it."""

from atlas_core.providers.scripted.received import Received
from atlas_core.providers.scripted.steps import Call, Fail, Hang, Raw, Say, Step
from atlas_core.providers.scripted.transport import (
    SIMULATED_FAILURE,
    ScriptedProvider,
    failing_transport,
)

__all__ = [
    "SIMULATED_FAILURE",
    "Call",
    "Fail",
    "Hang",
    "Raw",
    "Received",
    "Say",
    "ScriptedProvider",
    "Step",
    "failing_transport",
]
