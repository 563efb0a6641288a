"""Turns what the rules find into alerts that fire once, stay current, and end by themselves."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial

from atlas_core.common.durations import MINUTE
from atlas_core.common.redaction import redact
from atlas_core.events import new_id
from atlas_core.monitoring.alerts.context import MEMORY_SECONDS, AlertContext
from atlas_core.monitoring.alerts.grouping import related
from atlas_core.monitoring.alerts.rules import AlertRuleSpec
from atlas_core.records.alerts import Alert, Ending, Finding
from atlas_core.store.alerts import Alerts
from atlas_core.store.database import Database

#: An alert resolves once its rule has found nothing for this long, so that flapping is one alert.
RESOLVE_SECONDS = 10.0
#: Of a rule about users or budgets, the alerts beyond this many become one.
MOST_ALERTS = 5
#: That alert's subject. No name is so long.
_OTHERS = "*" * 400
_NAMED = 5
# Time for the first answer to arrive, as after a key that was wrong for days has been replaced.
_PROOF_SECONDS = 5 * MINUTE
_UNCONFIRMED = "No new failure, but no sign of recovery yet. Last seen: "


class Evaluator:
    """Runs some of the rules, and fires, updates and ends their alerts."""

    def __init__(self, db: Database, rules: Iterable[AlertRuleSpec]) -> None:
        self._alerts = Alerts(db)
        self._rules = tuple(rules)
        #: By alert id: since when its rule has not found it.
        self._absent_since: dict[str, float] = {}

    def evaluate(self, context: AlertContext, secrets: Iterable[str] = ()) -> None:
        """One round. A rule that fails does not stop the others."""
        firing = [alert for alert in context.alerts if alert.resolved is None]
        self._absent_since = {
            alert.id: self._absent_since[alert.id]
            for alert in firing
            if alert.id in self._absent_since
        }
        failure = None
        for rule in self._rules:
            own = {alert.subject: alert for alert in firing if alert.rule == rule.name}
            try:
                if rule.name in context.settings.alerts.off:
                    for alert in own.values():
                        self._alerts.end(alert, "rule_off", context.now)
                else:
                    self._apply(rule, own, context, secrets)
            except Exception as error:
                failure = error
        if failure:
            raise failure

    def _apply(
        self,
        rule: AlertRuleSpec,
        firing: Mapping[str, Alert],
        context: AlertContext,
        secrets: Iterable[str],
    ) -> None:
        now = context.now
        found = {
            subject: replace(
                each, title=redact(each.title, secrets), detail=redact(each.detail, secrets)
            )
            for subject, each in _findings(rule, firing, context).items()
        }
        for subject, finding in found.items():
            if subject not in firing:
                join = partial(related, finding, now)
                self._alerts.fire(finding, alert_id=new_id(), now=now, related=join)
        changed: dict[str, Finding] = {}
        for subject, alert in firing.items():
            if subject in found:
                self._absent_since.pop(alert.id, None)
                if _differs(alert, found[subject]):
                    changed[alert.id] = found[subject]
            elif (absent := now - self._absent_since.setdefault(alert.id, now)) >= RESOLVE_SECONDS:
                if ending := _ending(rule, alert, context, absent):
                    last_seen = alert.detail.removeprefix(_UNCONFIRMED)
                    self._alerts.end(replace(alert, detail=last_seen), ending, now)
                elif not alert.detail.startswith(_UNCONFIRMED):
                    changed[alert.id] = replace(alert, detail=_UNCONFIRMED + alert.detail)
        if changed:
            self._alerts.refresh(changed)


def _findings(
    rule: AlertRuleSpec, firing: Mapping[str, Alert], context: AlertContext
) -> dict[str, Finding]:
    """By subject: those of the open alerts, and those that deserve a new one."""
    found: dict[str, Finding] = {}
    for finding in rule.find(context):
        if finding.subject in firing or not _is_old_news(finding, firing, context):
            found.setdefault(finding.subject, finding)
    if rule.urgent:
        return found
    new = [finding for subject, finding in found.items() if subject not in firing]
    # Those that the common alert has announced do not get one of their own later.
    room = 0 if _OTHERS in firing else max(0, MOST_ALERTS - len(firing))
    if folded := [found.pop(finding.subject) for finding in new[room:]]:
        found[_OTHERS] = _others(rule, folded)
    return found


def _is_old_news(finding: Finding, firing: Mapping[str, Alert], context: AlertContext) -> bool:
    """Whether its failures all came before an alert for them was resolved."""
    subjects = (finding.subject,) if _OTHERS in firing else (finding.subject, _OTHERS)
    return finding.is_symptom and any(
        alert.rule == finding.rule and alert.subject in subjects and alert.latest >= finding.latest
        for alert in context.recovered
    )


def _ending(
    rule: AlertRuleSpec, alert: Alert, context: AlertContext, absent: float
) -> Ending | None:
    """How an alert ends that its rule has not found for `absent` seconds; None if not yet."""
    if rule.recovered(context, alert):
        return "recovered"
    quiet = absent >= _PROOF_SECONDS and context.now - alert.latest >= MEMORY_SECONDS
    return "no_traffic" if quiet else None


def _differs(alert: Alert, finding: Finding) -> bool:
    names = (field.name for field in fields(Finding) if field.name != "began")
    return any(getattr(alert, name) != getattr(finding, name) for name in names)


def _others(rule: AlertRuleSpec, findings: Sequence[Finding]) -> Finding:
    first = findings[0]
    shared = {
        name: value
        for name, value in first.log.items()
        if all(finding.log.get(name) == value for finding in findings)
    }
    names = ", ".join(finding.subject for finding in findings[:_NAMED])
    return replace(
        first,
        subject=_OTHERS,
        title=f"{rule.label}, in more cases",
        detail=f"{len(findings):,} more so far, among them: {names}.",
        log=shared,
        began=min(finding.began for finding in findings),
        latest=max(finding.latest for finding in findings),
    )
