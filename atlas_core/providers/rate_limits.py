"""Reads what a reply's headers say of the provider's rate limits."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from atlas_core.messages import RateLimitStatus, RateLimitWindow

# OpenAI writes a wait as Go does, such as "6m0s" or "20ms"; Azure as a bare number of seconds.
_SPAN = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?)(ms|s|m|h|d|)")
_SECONDS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def read_rate_limits(headers: Mapping[str, str]) -> RateLimitStatus | None:
    """None where the headers say nothing."""
    if "x-ratelimit-remaining-requests" in headers or "x-ratelimit-remaining-tokens" in headers:
        pattern, tokens = "x-ratelimit-{1}-{0}", "tokens"
    elif "anthropic-ratelimit-requests-remaining" in headers:
        # Its plain "tokens" headers give whichever limit on tokens is the tightest.
        pattern, tokens = "anthropic-ratelimit-{0}-{1}", "tokens"
        if pattern.format(tokens, "remaining") not in headers:
            tokens = "input-tokens"
    else:
        return None
    return RateLimitStatus(_window(headers, pattern, "requests"), _window(headers, pattern, tokens))


def _window(headers: Mapping[str, str], pattern: str, what: str) -> RateLimitWindow | None:
    limit, remaining, reset = (
        headers.get(pattern.format(what, field), "").strip()[:40]
        for field in ("limit", "remaining", "reset")
    )
    # Azure sends -1 where it does not know.
    if (left := _count(remaining)) is None:
        return None
    return RateLimitWindow(_count(limit) or None, left, _wait(reset, headers.get("date", "")))


def _count(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 16 else None


def _wait(text: str, date: str) -> float | None:
    if "T" not in text:
        spans = _SPAN.findall(text)
        return sum(float(amount) * _SECONDS[unit] for amount, unit in spans) if spans else None
    now = datetime.now(UTC)
    with suppress(ValueError, OverflowError):
        now = parsedate_to_datetime(date)  # The server's own clock, since ours may differ from it.
    try:
        return max(0.0, (datetime.fromisoformat(text) - now).total_seconds())
    except (ValueError, TypeError):
        return None
