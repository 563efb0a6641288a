"""Read-only questions to Atlas's own health and log, answered in lines that a model can quote."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Annotated

from pydantic import Field

from atlas_core.agents.tools.base import Tool
from atlas_core.agents.tools.failures import ToolError
from atlas_core.agents.tools.function import tool
from atlas_core.common.model_name import ModelName
from atlas_core.monitoring.slowness import slow_models
from atlas_core.records.log import LogRow, Total
from atlas_core.records.log_filter import LogFilter
from atlas_core.resilience.state import BreakerKey
from atlas_core.settings import Settings
from atlas_core.store.breakers import BreakerRows
from atlas_core.store.database import Database
from atlas_core.store.drains import Drains
from atlas_core.store.in_flight import read_in_flight
from atlas_core.store.log.rows import newest, request_rows
from atlas_core.store.log.totals import error_groups, latencies, totals
from atlas_core.store.settings import SettingsHistory

Minutes = Annotated[int, Field(ge=1, le=30 * 24 * 60, description="How far to look back.")]

_MOST_LINES = 20
#: The sandbox's figures stand apart, so that they never pass for a real provider's.
_TRAFFIC = {"live": "Real traffic", "sandbox": "Sandbox traffic (scripted, not real providers)"}
_GUARDS = ("loop", "budget", "invalid_tool_call", "output_rejected", "compaction")


class OnCall:
    def __init__(
        self, db: Database, settings: Callable[[], Settings], identity: Callable[[str], str] | None
    ) -> None:
        self._db = db
        self._settings = settings
        self._identity = identity

    def tools(self) -> list[Tool]:
        queries = (self.error_summary, self.model_health, self.recent_errors, self.request_timeline)
        return [tool(query, reads_log=True, parallel=True) for query in queries]

    def error_summary(self, minutes: Minutes = 60) -> str:
        """Sum up failures against the period before: what users saw, the causes, what changed."""
        now = time.time()
        since = now - 60 * minutes
        lines = [f"The last {minutes} minutes, from {_moment(since)}."]
        for traffic, title in _TRAFFIC.items():
            if found := list(self._summary(LogFilter(since=since, traffic=(traffic,)), now, since)):
                lines += [f"{title}:", *found]
            elif traffic == "live":
                lines.append(f"{title}: none.")
        lines += [
            f"Settings changed at {_moment(revision.time)}: revision {revision.number} "
            f"by {revision.author}. {revision.note}"
            for revision in SettingsHistory(self._db).between(since, now)[-_MOST_LINES:]
        ]
        return "\n".join(lines)

    def model_health(self, minutes: Minutes = 15) -> str:
        """Give each model's failures and speed, the open breakers, the drains and the chains."""
        now, settings = time.time(), self._settings()
        span = LogFilter(since=now - 60 * minutes, types=("attempt",), traffic=tuple(_TRAFFIC))
        by_model: dict[str, list[Total]] = defaultdict(list)
        for total in totals(self._db, span, by=("model", "kind")):
            by_model[total.model].append(total)
        speeds = latencies(self._db, span, by=("model",))
        lines = [*self._breakers(now), *self._drains(now)] or ["No breaker is open; no drains."]
        slow = slow_models(self._db, "live", now)
        lines += [f"{model} is slow. {each.description}" for model, each in slow.items()]
        for model, (count, wait, queued, longest) in read_in_flight(self._db, "live", now).items():
            if count:
                lines.append(f"{model} has {count} in flight; the oldest wait is {wait:.0f} s.")
            if queued:
                lines.append(
                    f"{model} is at its limit: {queued} queued, for up to {longest:.0f} s."
                )
        lines += [f"Chain {n}: {', then '.join(c.models)}." for n, c in settings.chains.items()]
        lines += [f"Pool {n} shares: {', '.join(p.models)}." for n, p in settings.pools.items()]
        lines.append(f"Attempts in the last {minutes} minutes:")
        for model in dict.fromkeys([*settings.listed_models(), *by_model]):
            state = _failures(by_model[model]) or "no traffic, so its health is unknown"
            speed = speeds.get((model,))
            p95 = speed.percentile(0.95) if speed else None
            scripted = " (scripted)" if settings.is_scripted(model) else ""
            lines.append(f"- {model}{scripted}: {state}{f'; p95 {p95:.2f} s' if p95 else ''}.")
        return "\n".join(lines)

    def recent_errors(self, minutes: Minutes = 60, model: str = "", user: str = "") -> str:
        """List the latest failed attempts with their request ids, for any or one model or user."""
        failed = _failed(time.time() - 60 * minutes).replace(
            models=(model,) if model else (), user=user or None
        )
        lines = [
            f"{_line(row)} (request {row.run_id}, user {row.user or 'anonymous'})"
            for row in newest(self._db, failed, limit=_MOST_LINES)
        ]
        return "\n".join(lines) or f"No attempt failed in the last {minutes} minutes."

    def request_timeline(self, request_id: str = "") -> str:
        """Show each attempt, wait and skip of one request: by default, the last with a failure."""
        if not request_id:
            latest = newest(self._db, _failed(time.time() - 24 * 3600), limit=1)
            if not latest:
                return "No attempt failed in the last 24 hours."
            request_id = latest[0].run_id
        rows = request_rows(self._db, request_id)
        if not rows:
            raise ToolError(f"The log has no request {request_id!r}.")
        return "\n".join([f"Request {request_id}:", *map(_line, rows)])

    def _summary(self, span: LogFilter, now: float, since: float) -> Iterator[str]:
        current = totals(self._db, span, by=("type", "kind"))
        if not current:
            return
        earlier = span.replace(since=2 * since - now, until=since)
        before = totals(self._db, earlier, by=("type", "kind"))
        for kind, noun in (("call", "Calls, as users saw them"), ("attempt", "Attempts")):
            figures = [_failures(t for t in part if t.type == kind) for part in (current, before)]
            yield f"- {noun}: {figures[0] or 'none'}. The period before: {figures[1] or 'none'}."
        rescued = sum(total.rescued for total in current if total.type == "call")
        yield f"- Calls saved by a retry or a fallback: {rescued}."
        for group in error_groups(self._db, span.replace(types=("attempt",)), limit=8):
            yield (
                f"- {group.count} × {group.kind} from {', '.join(group.models)}, "
                f"{_moment(group.first_seen)} to {_moment(group.last_seen)}: {group.message!r}"
            )
        for total in current:
            if total.type in _GUARDS:
                yield f"- {total.count} × {total.type} ({total.kind})."

    def _breakers(self, now: float) -> Iterator[str]:
        for key, state in BreakerRows(self._db).load().items():
            if not self._in_use(key):
                continue
            if state.opened_at is not None:
                yield (
                    f"The breaker of {key.name} is {state.status(now)}, as of "
                    f"{_moment(state.opened_at)}, for {state.kind}: {state.reason}"
                )
            elif state.rest_until > now:
                yield f"{key.name} is rate-limited until {_moment(state.rest_until)}."

    def _in_use(self, key: BreakerKey) -> bool:
        """Whether the breaker belongs to a provider key that this engine uses now."""
        provider = ModelName.parse(key.name).provider
        return provider in self._settings().all_providers and (
            self._identity is None or self._identity(provider) == key.identity
        )

    def _drains(self, now: float) -> Iterator[str]:
        for drain in Drains(self._db).active(now).values():
            until = _moment(drain.until) if drain.until else "it is lifted"
            yield f"{drain.author} drained {drain.name} until {until}: {drain.reason}"


def _failed(since: float) -> LogFilter:
    return LogFilter(since=since, types=("attempt",), traffic=tuple(_TRAFFIC), failed=True)


def _failures(parts: Iterable[Total]) -> str:
    """Such as "3 of 40 failed (8%): 2 timeout, 1 server"; empty where there was no traffic."""
    count, kinds = 0, Counter[str]()
    for total in parts:
        if total.failed or total.kind == "ok":
            count += total.count
        if total.failed:
            kinds[total.kind] += total.count
    if not kinds:
        return f"0 of {count} failed" if count else ""
    causes = ", ".join(f"{number} {kind}" for kind, number in kinds.most_common())
    return f"{kinds.total()} of {count} failed ({kinds.total() / count:.1%}): {causes}"


def _line(row: LogRow) -> str:
    status = row.detail.get("status_code")
    parts = (
        _moment(row.time),
        row.type,
        row.detail.get("tool") or row.model,
        row.kind,
        row.purpose != "answer" and f"({row.purpose})",
        row.traffic != "live" and f"[{row.traffic}]",
        status and f"HTTP {status}",
        row.duration and f"{row.duration:.2f} s",
        row.message and repr(row.message),
    )
    return " ".join(str(part) for part in parts if part)


def _moment(unix: float) -> str:
    return f"{datetime.fromtimestamp(unix, UTC):%Y-%m-%d %H:%M:%S} UTC"
