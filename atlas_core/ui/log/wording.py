"""A row of the log in words. Everything here is plain text."""

from collections.abc import Sequence
from datetime import tzinfo
from decimal import Decimal

from atlas_core.errors import ATTEMPT_ERRORS
from atlas_core.records.log import LogRow
from atlas_core.resilience.policy import CONSEQUENCES
from atlas_core.resilience.state import STALLED
from atlas_core.ui import format, theme

_LEFT = "The caller gave up after a long silence. That counts as a failed request."
_PROBE_OUTCOMES = {
    "ok": "Atlas checked whether the silent model was alive. It was.",
    "timeout": "Atlas checked whether the silent model was alive. The probe got no answer either.",
}
# A start is worked out from two clocks, so attempts that follow each other can seem to overlap.
_CLOCK_ERROR = 0.005


def outcome(row: LogRow) -> theme.Look:
    if row.type == "breaker":
        return theme.state(row.detail.get("state", "unknown"))
    return theme.kind(STALLED if _is_stall(row) else row.kind)


def clock(time: float, zone: tzinfo) -> str:
    """Such as "3 Mar 14:05:09"."""
    there = format.local(time, zone)
    return f"{there.day} {there:%b %H:%M:%S}"


def cost(known: Decimal, unpriced: int, estimated: bool) -> str:
    """The cost of some attempts, of which `unpriced` have no known price."""
    total = format.money(known, estimated=estimated)
    if not unpriced:
        return total
    return f"{total} + unpriced" if known else format.money(None)


def began(row: LogRow) -> float:
    """A wait is logged as it begins, and all else that takes time as it ends."""
    return row.time if row.type == "wait" else row.time - (row.duration or 0)


def title(row: LogRow) -> str:
    label = theme.event_type(row.type).label
    match row.type:
        case "attempt" if row.purpose == "probe":
            return f"Liveness probe of {row.model}"
        case "attempt":
            purpose = theme.PURPOSES.get(row.purpose, "")
            return f"Attempt {_number(row)} on {row.model} {purpose}".rstrip()
        case "wait":
            verb = "Queued for" if row.kind == "queued" else "Waited"
            return f"{verb} {format.duration(row.duration)}"
        case "skip":
            return f"Skipped {row.model}"
        case "call":
            attempts = format.plural(row.detail.get("attempts", 0), "attempt")
            ending = f"answered by {row.model}" if row.kind == "ok" else "ended"
            return f"Call {ending} after {attempts}"
        case "run":
            return f"Run ended after {format.plural(row.detail.get('steps', 0), 'step')}"
    subject = row.detail.get("tool") or row.detail.get("budget") or row.model
    return f"{label}: {subject}" if subject else label


def facts(row: LogRow) -> list[str]:
    detail = row.detail
    about = "about " if detail.get("estimated") else ""
    used = row.input_tokens or row.output_tokens
    candidates = [
        row.duration is not None and row.type != "wait" and format.duration(row.duration),
        row.first_token is not None and f"first token after {format.duration(row.first_token)}",
        "status_code" in detail and f"HTTP {detail['status_code']}",
        not _is_stall(row) and detail.get("code"),
        "retry_after" in detail and f"asked to wait {format.duration(detail['retry_after'])}",
        used and f"{about}{row.input_tokens:,} tokens in, {row.output_tokens:,} out",
        (used or row.cost != 0) and format.money(row.cost, estimated=bool(about)),
        "provider_request_id" in detail
        and f"provider's request id {detail['provider_request_id']}",
        "messages" in detail and f"{format.plural(detail['messages'], 'message')} summarized",
        row.type == "action" and row.user and f"by {row.user}",
    ]
    return [fact for fact in candidates if isinstance(fact, str) and fact]


def overlapping(row: LogRow, rows: Sequence[LogRow]) -> list[LogRow]:
    """The request's other attempts that ran at the same time as this one. Probes are left out."""
    if not is_own_attempt(row):
        return []
    return [
        other
        for other in rows
        if other is not row and is_own_attempt(other) and overlap(row, other)
    ]


def overlap(one: LogRow, other: LogRow) -> bool:
    """Whether two rows that took time shared some of it."""
    return min(one.time, other.time) - max(began(one), began(other)) > _CLOCK_ERROR


def is_own_attempt(row: LogRow) -> bool:
    """An attempt to answer the request, as opposed to a probe that it set off."""
    return row.type == "attempt" and row.purpose != "probe"


def won(row: LogRow, rows: Sequence[LogRow]) -> bool:
    """Whether it answered, and another attempt of its request ran beside it."""
    return row.kind == "ok" and bool(overlapping(row, rows))


def decision(row: LogRow, rows: Sequence[LogRow]) -> str:
    """Why Atlas made or ended an attempt, or what it did next. `rows` are the whole request's."""
    if row.type != "attempt":
        return _LEFT if row.kind == "abandoned" else ""
    if row.purpose == "probe":
        return _PROBE_OUTCOMES.get(row.kind, "")
    beside = overlapping(row, rows)
    if row.kind == "ok":
        losers = ", ".join(f"attempt {_number(other)}" for other in beside)
        return f"It won over {losers}." if beside else ""
    if row.kind == "superseded":
        winner = next((other for other in beside if other.kind != "superseded"), None)
        first = f"Attempt {_number(winner)} on {winner.model}" if winner else "Another attempt"
        return f"{first} gave output first, so Atlas closed this one."
    if row.kind == "abandoned":
        return "It was still silent when the caller left."
    return _after_failure(row, rows, beside) if row.kind in CONSEQUENCES else ""


def _after_failure(row: LogRow, rows: Sequence[LogRow], beside: Sequence[LogRow]) -> str:
    cause = f"The model {'was stalled' if _is_stall(row) else ATTEMPT_ERRORS[row.kind].summary}"
    if not CONSEQUENCES[row.kind].retry:
        cause += ", and asking it again would not help"
    if running := [other for other in beside if other.time > row.time]:
        return f"{cause}. Attempt {_number(running[0])} on {running[0].model} was still running."
    later = (each for each in rows if (each.time, each.id) > (row.time, row.id))
    following = next((e for e in later if is_own_attempt(e) or e.type in ("wait", "call")), None)
    if following is None:
        return f"{cause}."
    if following.type == "wait":
        return f"{cause}. No other model could answer at once, so Atlas waited."
    if following.purpose == "resume":
        return f"{cause}. Atlas asked {following.model} to go on from the text already sent."
    if following.type == "attempt":
        same = following.model == row.model
        return f"{cause}. Atlas {'tried it again' if same else f'went on to {following.model}'}."
    if row.first_token is not None and not following.detail.get("restartable"):
        return (
            f"{cause}. The caller already had part of the answer, so Atlas did not start another."
        )
    return f"{cause}. No further attempt was made."


def _is_stall(row: LogRow) -> bool:
    return row.type == "attempt" and row.detail.get("code") == STALLED


def _number(row: LogRow) -> int:
    return int(row.detail.get("number", 1))
