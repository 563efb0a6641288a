"""The rules that count: the error rate, one user's errors, loops, and budgets."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from atlas_core.budgets.usage import low_allowances
from atlas_core.common.durations import HOUR
from atlas_core.monitoring.alerts.context import AlertContext
from atlas_core.monitoring.alerts.grouping import causes_of
from atlas_core.monitoring.alerts.outages import OUTAGE_KINDS
from atlas_core.monitoring.outcomes import REQUEST_TYPES, Tally, as_requests, requests
from atlas_core.records.alerts import Alert, Finding
from atlas_core.records.log import LogRow, Total
from atlas_core.records.log_filter import LogFilter
from atlas_core.records.log_links import log_query
from atlas_core.store.log.rows import newest
from atlas_core.store.log.totals import totals_of_users

_RATE_SECONDS = 300
_OUTAGE_FAILURES = (*OUTAGE_KINDS, "abandoned")
_BY = ("kind", "chain", "model")
# Whether a user is served again costs a query for each.
_MOST_FOLLOWED = 20
_BUDGET_ROWS = 200
# A run is warned a few times at most before it is stopped.
_ROWS_PER_LOOP = 20
_LOOP_ROWS = 100_000
_FAILED_REQUESTS = LogFilter(types=REQUEST_TYPES, failed=True)


def error_rate(context: AlertContext) -> Iterator[Finding]:
    """Too many of the last five minutes' requests failed."""
    settings, is_open = context.settings.alerts, ("error_rate", "") in context.firing

    def read(span: LogFilter) -> list[Total]:
        return requests(context.db, span, by=_BY)

    def is_high(parts: Sequence[Total]) -> bool:
        tally = Tally.of(parts)
        # Traffic that thins out must not end an alert, only to start it again.
        enough = is_open or tally.count >= settings.min_requests
        return enough and (tally.error_rate or 0.0) > settings.error_rate

    parts = _that_count(context, LogFilter(since=context.now - _RATE_SECONDS), read)
    if not is_high(parts):
        return
    tally, failed = Tally.of(parts), [part for part in parts if part.failed]
    # A rate that rises only because answers grow too old to count is no news.
    then = LogFilter(since=max(part.last_seen for part in failed) - _RATE_SECONDS)
    if is_open or is_high(_that_count(context, then, read)):
        yield _symptom(
            failed,
            rule="error_rate",
            subject="",
            title=f"The error rate is above {settings.error_rate * 100:g}%",
            detail=f"{tally.failed:,} of {tally.count:,} requests failed in five minutes "
            f"({tally.error_rate:.1%}): {_kinds(tally)}.",
        )


def anything_answers(context: AlertContext, alert: Alert) -> bool:
    """Whether the error rate fell because of answers, and not for lack of requests."""
    return context.answered_since(alert.latest, lambda _: True)


def user_errors(context: AlertContext) -> Iterator[Finding]:
    """Too many of one user's requests failed in the last hour, and they are not yet rid of it."""
    allowed = context.settings.alerts.user_errors_per_hour
    hour = LogFilter(since=context.now - HOUR, failed=True)

    def read(span: LogFilter) -> list[Total]:
        least = allowed if span == hour else 0
        return totals_of_users(context.db, as_requests(span), by=_BY, more_than=least)

    by_user = defaultdict(list)
    for part in _that_count(context, hour, read):
        if part.user:
            by_user[part.user].append(part)
    tallies = {user: Tally.of(parts) for user, parts in by_user.items()}
    for place, user in enumerate(sorted(tallies, key=lambda user: -tallies[user].failed)):
        tally = tallies[user]
        if tally.failed <= allowed:
            return
        finding = _symptom(
            by_user[user],
            rule="user_errors",
            subject=user,
            title=f"User {user} keeps hitting errors",
            detail=f"{tally.failed:,} of their requests failed in an hour: {_kinds(tally)}.",
        )
        if place >= _MOST_FOLLOWED or not _is_served_again(context, user, finding.latest):
            yield finding


def loops(context: AlertContext) -> Iterator[Finding]:
    """A run that is warned and then stopped is one loop."""
    allowed = context.settings.alerts.loops_per_hour
    wanted = LogFilter(types=("loop",))
    recent = wanted.replace(since=context.now - HOUR, failed=True)
    rows = newest(context.db, recent, limit=min(_ROWS_PER_LOOP * (allowed + 1), _LOOP_ROWS))
    runs = {row.run_id: row.agent for row in rows}
    if len(runs) > allowed:
        # A model can repeat itself in a call that has no agent.
        commonest = Counter(filter(None, runs.values())).most_common(3)
        agents = f" Agents: {', '.join(agent for agent, _ in commonest)}." if commonest else ""
        yield Finding(
            rule="loops",
            subject="",
            title=f"{'Agents' if agents else 'Models'} keep going round in loops",
            detail=f"Loop detection fired in {len(runs):,} runs within an hour.{agents}",
            log=log_query(wanted),
            began=rows[-1].time,
            latest=rows[0].time,
            causes={},
        )


def budgets_low(context: AlertContext) -> Iterator[Finding]:
    """An allowance is running low."""
    spent = {finding.subject: finding for finding in _budgets(context, "spent")}
    for finding in _budgets(context, "warning"):
        if finding.subject not in spent:
            yield finding
    # It has got worse, which is no reason to say that the warning is resolved.
    for subject, finding in spent.items():
        if ("budget_warning", subject) in context.firing:
            yield _budget("warning", subject, finding.detail, finding.began)


def budgets_spent(context: AlertContext) -> Iterator[Finding]:
    """An allowance is spent."""
    return _budgets(context, "spent")


def _budgets(context: AlertContext, state: str) -> Iterator[Finding]:
    budgets, now = context.settings.budgets, context.now
    for each in sorted(low_allowances(context.db, budgets, now), key=lambda each: -each.share):
        if each.state == state:
            subject = _allowance(each.cap.name, each.cap.holder)
            yield _budget(state, subject, each.message, now - HOUR)
    for row in _unmetered(context, ("warning",) if state == "warning" else ("spent", "switched")):
        name, holder = row.detail["budget"], row.detail["holder"]
        if holder != row.run_id:
            yield _budget(state, _allowance(name, holder), row.message, row.time)
        elif state == "spent":
            yield _budget(state, name, row.message, row.time)


def _unmetered(context: AlertContext, kinds: tuple[str, ...]) -> list[LogRow]:
    """The last hour's events of budgets per run, and of those in other processes' own settings."""
    since = context.now - HOUR
    wanted = LogFilter(since=since, types=("budget",), kinds=kinds)
    rows = newest(context.db, wanted, limit=_BUDGET_ROWS)
    saved = [context.settings]

    def metered(row: LogRow) -> bool:
        budgets = (settings.budgets.get(row.detail["budget"]) for settings in saved)
        return any(budget and budget.period for budget in budgets)

    if not all(map(metered, rows)):
        # A budget that has just been removed is no other process's.
        saved += context.saved_since(since)
    return [row for row in rows if not metered(row)]


def _allowance(budget: str, holder: str) -> str:
    return f"{budget} for {holder}" if holder else budget


def _budget(state: str, subject: str, message: str, began: float) -> Finding:
    return Finding(
        rule=f"budget_{state}",
        subject=subject,
        title=f"Budget {subject} is {'spent' if state == 'spent' else 'running low'}",
        detail=message,
        log=log_query(LogFilter(types=("budget",))),
        began=began,
        latest=began,
        causes=causes_of(budget=subject),
    )


def _that_count(
    context: AlertContext, span: LogFilter, read: Callable[[LogFilter], list[Total]]
) -> list[Total]:
    """The span's requests, but for a budget's refusals and the failures of an outage that is over.

    A budget that refuses a call is working, and has rules of its own.
    """
    outages = {
        alert.subject: alert
        for alert in context.recovered
        if alert.rule in ("chain_down", "model_stalled")
        and (alert.resolved or 0.0) > (span.since or 0.0)
    }
    parts, stale = [], set()
    for part in read(span):
        if part.kind in _OUTAGE_FAILURES and (target := part.chain or part.model) in outages:
            if part.last_seen >= (outages[target].resolved or 0.0):
                stale.add(target)
        elif part.kind != "budget":
            parts.append(part)
    for target in stale:
        over = outages[target]
        chain, models = (target, ()) if target == over.chain else ("", (target,))
        own = span.replace(kinds=_OUTAGE_FAILURES, chains=(chain,), models=models)
        parts += read(own.replace(since=over.resolved))
    return parts


def _is_served_again(context: AlertContext, user: str, last_failure: float) -> bool:
    if context.now - last_failure < _RATE_SECONDS:
        return False
    answers = LogFilter(since=last_failure, types=REQUEST_TYPES, kinds=("ok",), user=user)
    return bool(newest(context.db, answers, limit=1))


def _symptom(
    failed: Sequence[Total], *, rule: str, subject: str, title: str, detail: str
) -> Finding:
    """Its cause is that of the commonest failure, so that a stray one ties it to no incident."""
    counts = Counter[tuple[str, str]]()
    for part in failed:
        counts[part.chain, part.kind] += part.count
    chain, kind = counts.most_common(1)[0][0]
    if kind in _OUTAGE_FAILURES:
        models = (part.model for part in failed if (part.chain, part.kind) == (chain, kind))
        causes = causes_of(models=models, chain=chain)
    else:
        causes = causes_of(request=f"{kind} in {chain}")
    return Finding(
        rule=rule,
        subject=subject,
        title=title,
        detail=detail,
        chain=chain,
        log=log_query(_FAILED_REQUESTS.replace(user=subject or None)),
        began=min(part.first_seen for part in failed),
        latest=max(part.last_seen for part in failed),
        causes=causes,
    )


def _kinds(tally: Tally) -> str:
    commonest = tally.failures.most_common(3)
    return ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in commonest)
