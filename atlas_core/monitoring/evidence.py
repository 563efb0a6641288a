"""What the last minutes of the log show about whether each model works."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from atlas_core.common.durations import MINUTE
from atlas_core.common.model_name import ModelName
from atlas_core.monitoring.outcomes import Tally, side_of, whole_minute
from atlas_core.providers.scripted import SIMULATED_FAILURE
from atlas_core.records.log import LogRow, Total
from atlas_core.records.log_filter import LogFilter
from atlas_core.settings import Settings
from atlas_core.store import audit
from atlas_core.store.database import Database
from atlas_core.store.log.rows import newest
from atlas_core.store.log.totals import totals
from atlas_core.store.settings import SettingsHistory

#: A model is unknown once it has been idle this long. Before that, its last minutes decide.
MEMORY_SECONDS = 900
JUDGED_SECONDS = 300

# A recovery is a run of answers this long, which the failures before it would rarely leave by luck.
_RECOVERY_ANSWERS, _RECOVERY_LUCK = 10, 0.01
_MOST_TESTS = 500
_CONNECTION = ("preset", "protocol", "base_url", "api_key_env", "region", "project")


@dataclass(frozen=True, slots=True)
class Recovery:
    """A model's unbroken run of answers since its last failure."""

    since: float
    answers: int


@dataclass(frozen=True, slots=True)
class Evidence:
    """One model's recent attempts, without those that failed by the request's own fault."""

    #: The real attempts of the minutes that decide its state.
    recent: Tally
    #: When it last answered and last failed, tests included; 0 where it has not.
    answered: float
    failed: float
    #: The attempt of its latest probe or drill.
    test: LogRow | None
    #: Set where too many recent attempts failed, and that is over.
    recovery: Recovery | None

    @property
    def latest(self) -> float:
        """When its latest attempt ended; 0 where there is none."""
        return max(self.answered, self.failed)


class EvidenceReader:
    """Reads one kind of traffic, and the probes and drills."""

    def __init__(self, db: Database, settings: Settings, traffic: str, now: float) -> None:
        self._db, self._tolerated = db, settings.alerts.error_rate
        since = whole_minute(now - MEMORY_SECONDS)
        self._attempts = LogFilter(since=since, traffic=(traffic,), types=("attempt",))
        self._reconnected = _reconnections(db, since, now)
        parts = totals(db, self._attempts, by=("model", "kind"), step=MINUTE)
        self._minutes = by_model(filter(_is_about_the_model, parts))
        self._tests: defaultdict[str, list[LogRow]] = defaultdict(list)
        tests = self._attempts.replace(traffic=("probe", "drill"))
        for row in newest(db, tests, limit=_MOST_TESTS):
            if _is_about_the_model(row) and SIMULATED_FAILURE not in row.message:
                self._tests[row.model].append(row)

    def of(self, model: str) -> Evidence:
        """What came before its provider got another address or key proves nothing now."""
        since = self._reconnected.get(ModelName.parse(model).provider, 0.0)
        minutes = [each for each in self._minutes.get(model, ()) if each.last_seen > since]
        tests = [row for row in self._tests.get(model, ()) if row.time > since]
        ends = [(each.last_seen, each.failed) for each in minutes]
        ends += [(row.time, row.failed) for row in tests]
        answered = max((time for time, failed in ends if not failed), default=0.0)
        failed = max((time for time, failed in ends if failed), default=0.0)
        judged = [e for e in minutes if e.last_seen > max(answered, failed) - JUDGED_SECONDS]
        recent = Tally.of(judged)
        may_be_over = answered > failed and (recent.error_rate or 0) > self._tolerated
        recovery = self._recovery(model, judged, failed) if may_be_over else None
        return Evidence(recent, answered, failed, next(iter(tests), None), recovery)

    def provider_answered(self, provider: str) -> float:
        """When any of its models last answered a real attempt; 0 where none has."""
        theirs = (name for name in self._minutes if ModelName.parse(name).provider == provider)
        answers = (each for name in theirs for each in self._minutes[name] if not each.failed)
        return max((each.last_seen for each in answers), default=0.0)

    def _recovery(self, model: str, judged: Sequence[Total], failed: float) -> Recovery | None:
        answers = self._attempts.replace(models=(model,), kinds=("ok",))
        after = totals(self._db, answers.replace(since=failed))
        if not after or after[0].count < _RECOVERY_ANSWERS:
            return None
        began = min(each.first_seen for each in judged if each.failed)
        between = sum(e.count for e in totals(self._db, answers.replace(since=began, until=failed)))
        luck = (between / (between + Tally.of(judged).failed)) ** after[0].count
        return Recovery(after[0].first_seen, after[0].count) if luck < _RECOVERY_LUCK else None


def by_model(parts: Iterable[Total]) -> dict[str, list[Total]]:
    """Totals, grouped by their model."""
    grouped = defaultdict(list)
    for part in parts:
        grouped[part.model].append(part)
    return dict(grouped)


def _reconnections(db: Database, since: float, now: float) -> dict[str, float]:
    """When each provider last got another address or key, if that was after `since`."""
    history = SettingsHistory(db)
    found: dict[str, float] = {}
    if revisions := history.between(since, now):
        for old, new in pairwise(filter(None, [history.in_force_at(since), *revisions])):
            for name in old.settings.providers.keys() & new.settings.providers.keys():
                before, after = old.settings.providers[name], new.settings.providers[name]
                if any(getattr(before, key) != getattr(after, key) for key in _CONNECTION):
                    found[name] = new.time
    for entry in audit.entries(db):
        if entry.time > since and entry.action.startswith("provider_key."):
            found[entry.subject] = max(entry.time, found.get(entry.subject, 0.0))
    return found


def _is_about_the_model(part: Total | LogRow) -> bool:
    return part.kind == "ok" or (part.failed and side_of(part.kind) != "request")
