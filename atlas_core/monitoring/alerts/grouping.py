"""Which open incidents a new alert belongs to."""

from collections.abc import Iterable, Sequence

from atlas_core.common.durations import MINUTE
from atlas_core.common.model_name import ModelName
from atlas_core.records.alerts import Finding, Incident

#: For this long after an incident opens, one shared cause is enough to join it.
SPREAD_SECONDS = 5 * MINUTE


def causes_of(*, models: Iterable[str] = (), **others: str) -> dict[str, list[str]]:
    """A finding's causes: these models with their providers, and the `others` that are named."""
    names = sorted({model for model in models if ModelName.parse(model).id})
    providers = sorted({ModelName.parse(model).provider for model in names})
    causes = {"model": names, "provider": providers}
    causes |= {kind: [name] for kind, name in others.items() if name}
    return {kind: found for kind, found in causes.items() if found}


def related(finding: Finding, now: float, incidents: Sequence[Incident]) -> list[Incident]:
    """The incidents that become one with `finding`. Both lists are oldest first.

    An older incident takes only a symptom, or what has no new cause. Otherwise a quota that has
    been spent for days would swallow the news that its backup is failing too.
    """
    own = _pairs(finding)
    # One more chain that uses the same failing models is no new cause.
    faults = {pair for pair in own if pair[0] != "chain"}
    young, older = [], []
    for incident in incidents:
        theirs = {pair for alert in incident.alerts for pair in _pairs(alert)}
        if own.isdisjoint(theirs):
            continue
        if now - incident.fired <= SPREAD_SECONDS:
            young.append(incident)
        elif finding.is_symptom or faults <= theirs:
            older.append(incident)
    return young or older[-1:]


def _pairs(finding: Finding) -> set[tuple[str, str]]:
    return {(kind, name) for kind, names in finding.causes.items() for name in names}
