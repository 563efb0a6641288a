"""Why a model is in its state, in plain text."""

from collections.abc import Sequence
from datetime import tzinfo

from atlas_core.monitoring.evidence import MEMORY_SECONDS
from atlas_core.monitoring.tiles import OpenBreaker, Tile
from atlas_core.ui import format, theme

_NAMED = 3


def listed(names: Sequence[str]) -> str:
    """The first few, and how many more there are."""
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def chains(names: Sequence[str]) -> str:
    return f"chain{'s' if len(names) > 1 else ''} {listed(names)}"


def note(tile: Tile, now: float) -> str:
    """A few words for the model's row; empty where there is nothing to add to its state."""
    if tile.drain:
        return tile.drain.reason
    if tile.is_overdue:
        return f"A call has waited {format.duration(tile.in_flight.oldest_wait)}"
    if breaker := tile.breaker:
        wait = breaker.probe_at - now
        due = f" · probe in {_seconds(wait)}" if wait > 0 else ""
        if is_untried(tile, now):
            due = " · waits for a call or a probe"
        return (
            "Test answered" if _passed_a_test(tile) else theme.kind(breaker.state.kind).label
        ) + due
    if tile.state == "resting":
        return f"Rate limit · {_seconds(tile.rest_until - now)} more"
    if tile.state == "slow" and tile.slowdown:
        recent, usual = map(format.duration, (tile.slowdown.recent, tile.slowdown.usual))
        return f"{recent}, usually {usual}"
    if tile.state == "recovered" and tile.recovery:
        return f"Back {format.ago(now - tile.recovery.since)}"
    if tile.state == "failing" and tile.probe and tile.probe.failed:
        return f"Test failed · {theme.kind(tile.probe.kind).label}"
    if tile.state in ("failing", "degraded") and tile.recent.failed:
        return _commonest_failure(tile)
    if tile.in_flight.queued:
        return f"At its limit · {tile.in_flight.queued:,} queued"
    return f"{tile.in_flight.count:,} in flight" if tile.in_flight.count else ""


def explanation(tile: Tile, now: float, zone: tzinfo) -> str:
    """Full sentences, for the model's details."""
    if drain := tile.drain:
        until = f" until {format.moment(drain.until, zone)}" if drain.until else ""
        whole = "" if drain.name == tile.name else f", with all of {drain.name},"
        return f"Drained{whole} by {drain.author}{until}: {drain.reason}"
    if tile.breaker:
        return _why_open(tile.breaker, now)
    if tile.state == "resting":
        return f"It asked for no requests for {_seconds(tile.rest_until - now)} more."
    if tile.state == "no_key":
        return "It is skipped, because it has no key. Set one on the Providers page."
    if tile.state == "unknown" and tile.in_flight.count:
        return "No attempt has ended lately, so it is not known yet whether it works."
    if tile.state == "unknown":
        return (
            f"Nothing in the last {format.duration(MEMORY_SECONDS)} shows whether it works with "
            "its present URL and key."
        )
    sentences = [tile.slowdown.description if tile.slowdown else "Its breaker is closed."]
    if (recent := tile.recent).failed:
        kind = _commonest_failure(tile)
        sentences.append(f"{recent.failed:,} of its last {recent.count:,} failed ({kind}).")
    if recovery := tile.recovery:
        since = format.local(recovery.since, zone)
        sentences.append(f"It has answered all {recovery.answers:,} since {since:%H:%M:%S}.")
    if probe := tile.probe:
        outcome = f"failed ({theme.kind(probe.kind).label})" if probe.failed else "was answered"
        sentences.append(f"A test request {outcome} {format.ago(now - probe.time)}.")
    return " ".join(sentences)


def is_untried(tile: Tile, now: float) -> bool:
    """Whether its breaker is open only for lack of a call, as an idle backup's stays for days."""
    return tile.state == "open" and tile.breaker is not None and tile.breaker.probe_at <= now


def _passed_a_test(tile: Tile) -> bool:
    """Since its breaker opened. A drill leaves that open."""
    opened = tile.breaker and tile.breaker.state.opened_at
    return bool(opened and tile.probe and not tile.probe.failed and tile.probe.time > opened)


def _commonest_failure(tile: Tile) -> str:
    return theme.kind(tile.recent.failures.most_common(1)[0][0]).label


def _why_open(breaker: OpenBreaker, now: float) -> str:
    if breaker.state.status(now) == "half_open":
        next_step = "It is being probed now."
    elif breaker.probe_at > now:
        next_step = f"Next probe in {_seconds(breaker.probe_at - now)}."
    else:
        next_step = "The next call will probe it."
    where = " It opened in a process with another key or URL." if breaker.elsewhere else ""
    return f"{breaker.state.reason} {next_step}{where}"


def _seconds(seconds: float) -> str:
    return format.duration(max(1, round(seconds)))
