"""One colour and one label for each error kind, event type and state, on every page.

The colours are mid-tones that read on the light background and on the dark one.
"""

import zlib
from typing import NamedTuple

from atlas_core.ui.text import literal

PRIMARY = "#4f7cf0"
GOOD = "#22b07d"
WARNING = "#f59e0b"
BAD = "#e5484d"
NEUTRAL = "#8b95a7"
SCRIPTED = "#a56af0"
#: For models, users and other series that have no colour of their own.
SERIES = (PRIMARY, "#14b8a6", WARNING, SCRIPTED, "#ec5f9b", "#38bdf8", "#84b83c", "#f07b4f")


class Look(NamedTuple):
    label: str
    color: str


KINDS = {
    "ok": Look("OK", GOOD),
    "cancelled": Look("Cancelled", NEUTRAL),
    "superseded": Look("Superseded", "#a9b4c6"),
    "abandoned": Look("Caller gave up", "#b5427a"),
    "stalled": Look("Stalled", "#d1346b"),
    "rate_limit": Look("Rate limit", WARNING),
    "overloaded": Look("Overloaded", "#f2703a"),
    "server": Look("Server error", BAD),
    "timeout": Look("Timeout", "#8b6cf0"),
    "connection": Look("Connection", "#3b82f6"),
    "stream_interrupted": Look("Cut stream", "#ec5fb0"),
    "malformed_response": Look("Malformed response", "#c058d8"),
    "auth": Look("Key rejected", "#c2305f"),
    "permission": Look("Access denied", "#d98a94"),
    "quota": Look("Quota spent", "#b07a3c"),
    "model_not_found": Look("Unknown model", "#6b7fb8"),
    "invalid_request": Look("Invalid request", "#1aa5b8"),
    "context_overflow": Look("Context overflow", "#5cb8f0"),
    "content_filter": Look("Content filter", "#9aa82e"),
    "circuit_open": Look("Breaker open", "#a85a4a"),
    "all_models_failed": Look("All models failed", "#c22a2a"),
    "resting": Look("Resting", "#c9a96a"),
    "recovering": Look("Recovering", "#7fb596"),
    "retry_budget": Look("Retry budget spent", "#b89a7a"),
    "full": Look("At its limit", "#d98f3c"),
    "near_limit": Look("Near the provider's limit", "#d4ae5c"),
    "queued": Look("Queued for a limit", "#9c8f7a"),
    "drained": Look("Drained", "#6c8aa6"),
    "no_key": Look("No key", "#b8809c"),
    "unsupported": Look("Unsupported", "#7f9c96"),
    "unpriced": Look("Unpriced", "#a39468"),
    "budget": Look("Refused by a budget", "#c9a400"),
    "warning": Look("Budget running low", "#d9b84a"),
    "waited": Look("Waited for budget", "#8fa3b8"),
    "spent": Look("Budget spent", "#d9702a"),
    "switched": Look("Budget switched chain", "#6f9c4a"),
    "loop": Look("Loop", "#d6409f"),
    "warned": Look("Loop warned", "#eba6d2"),
    "stopped": Look("Loop stopped", "#d6409f"),
    "max_steps": Look("Step limit", "#9c5fb5"),
    "invalid_output": Look("Invalid output", "#5b6ee1"),
    "json": Look("Invalid JSON", "#5b6ee1"),
    "python": Look("Invalid Python", "#7f8fe8"),
    "truncated": Look("Cut off", "#4a9ad4"),
    "judge": Look("Judge rejected", "#7a5cc8"),
    "tool_error": Look("Tool error", "#d9694f"),
    "denied": Look("Denied", "#9a8aa8"),
    "unknown_outcome": Look("Unknown outcome", "#b8935a"),
    "unknown_tool": Look("Unknown tool", "#2a9d8f"),
    "bad_arguments": Look("Bad arguments", "#4fb3c4"),
    "near_window": Look("Near the window", "#6fa8a0"),
    "storage": Look("Database", "#8a6d5a"),
}
TYPES = {
    "attempt": Look("Attempt", PRIMARY),
    "call": Look("Call", "#14b8a6"),
    "run": Look("Run", "#38bdf8"),
    "wait": Look("Wait", NEUTRAL),
    "skip": Look("Skip", "#6c8aa6"),
    "breaker": Look("Breaker", "#a85a4a"),
    "budget": Look("Budget", "#c9a400"),
    "tool": Look("Tool call", "#84b83c"),
    "invalid_tool_call": Look("Invalid tool call", "#2a9d8f"),
    "loop": Look("Loop", "#d6409f"),
    "output_rejected": Look("Rejected output", "#5b6ee1"),
    "compaction": Look("Compaction", "#6fa8a0"),
    "action": Look("Operator action", SCRIPTED),
}
STATES = {
    "closed": Look("Closed", GOOD),
    "half_open": Look("Probing", WARNING),
    "open": Look("Open", BAD),
    "healthy": Look("Healthy", GOOD),
    "recovered": Look("Recovered", GOOD),
    "failing": Look("Failing", BAD),
    "no_key": KINDS["no_key"],
    "degraded": Look("Degraded", WARNING),
    "slow": Look("Slow", "#f2703a"),
    "stalled": KINDS["stalled"],
    "resting": KINDS["resting"],
    "drained": KINDS["drained"],
    "unknown": Look("Unknown", NEUTRAL),
}
#: Why an attempt was made, as words that follow its model's name.
PURPOSES = {
    "loop": "after a loop warning",
    "output_retry": "to replace a rejected answer",
    "judge": "as judge",
    "summary": "to summarize",
    "hedge": "as a hedge",
    "resume": "to resume the answer",
}

#: Markdown for the mark that everything from the sandbox carries.
SCRIPTED_BADGE = ":violet-badge[:material/theater_comedy: Scripted]"


def kind(name: str) -> Look:
    return KINDS.get(name) or _other(name)


def event_type(name: str) -> Look:
    return TYPES.get(name) or _other(name)


def state(name: str) -> Look:
    return STATES.get(name) or _other(name)


def model_state(name: str) -> Look:
    """Like `state`, beside a model's name, where "Open" alone would read as good news."""
    return Look("Breaker open", BAD) if name == "open" else state(name)


def badge(look: Look) -> str:
    """Markdown for a label on a tint of its colour."""
    dot = f':color[●]{{foreground="{look.color}"}}'
    tint = translucent(look.color, 0.14)
    return f':color[{dot}&nbsp;{literal(look.label)}]{{background="{tint}"}}'


def translucent(color: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(color.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def _other(name: str) -> Look:
    return Look(
        name.replace("_", " ").capitalize(), SERIES[zlib.crc32(name.encode()) % len(SERIES)]
    )
