"""Whether a chain's backups have room for the traffic that a failure would send them."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from atlas_core.common.durations import MINUTE
from atlas_core.common.model_name import ModelName
from atlas_core.monitoring.evidence import MEMORY_SECONDS
from atlas_core.monitoring.limits import LimitReading
from atlas_core.monitoring.outcomes import whole_minute
from atlas_core.monitoring.tiles import USABLE, Tile
from atlas_core.records.log import Total
from atlas_core.records.log_filter import LogFilter
from atlas_core.resilience.limit import Metric
from atlas_core.settings import Settings
from atlas_core.store.database import Database
from atlas_core.store.log.totals import totals

# Of a request a minute. Less than this is a rounding error.
_NEGLIGIBLE = 1e-6

_LimitKey = tuple[str, Metric]


@dataclass(frozen=True, slots=True)
class ExpectedUse:
    """The use of a backup's tightest limit after a failover, with the traffic that it had."""

    #: The backup, or its provider.
    name: str
    metric: Metric
    used: float
    limit: int


@dataclass(frozen=True, slots=True)
class Failover:
    """A chain's busiest recent minute, had one model or pool been down."""

    failing: str
    #: The chain's requests of that minute which would move, and those that would find no room.
    moved: int
    unserved: int
    uses: tuple[ExpectedUse, ...]
    #: The backups that would get traffic, and have no known limit.
    unlimited: tuple[str, ...]


def failovers(
    db: Database,
    settings: Settings,
    tiles: Sequence[Tile],
    limits: Mapping[str, Sequence[LimitReading]],
    span: LogFilter,
    now: float,
) -> dict[str, list[Failover]]:
    """By chain, the failure of its first entry and, if that is a pool, of its worst member."""
    answers = span.replace(
        since=whole_minute(now - MEMORY_SECONDS), types=("attempt",), kinds=("ok",)
    )
    minutes: defaultdict[int, list[Total]] = defaultdict(list)
    counts: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for flow in totals(db, answers, by=("chain", "model"), step=MINUTE):
        minutes[flow.start].append(flow)
        counts[flow.chain][flow.start] += flow.count
    planner = _FailoverPlanner(settings, tiles, limits)
    return {
        chain: planner.failovers(chain, minutes[counts[chain].most_common(1)[0][0]])
        for chain in settings.chains
        if chain in counts
    }


class _FailoverPlanner:
    """The models' limits, and their use as traffic is placed on them."""

    def __init__(
        self,
        settings: Settings,
        tiles: Sequence[Tile],
        limits: Mapping[str, Sequence[LimitReading]],
    ) -> None:
        self._settings = settings
        self._targets = settings.chains.keys() | settings.pools.keys()
        self._out = {tile.name for tile in tiles if tile.state not in USABLE}
        self._seconds = {tile.name: tile.latency.percentile(0.5) for tile in tiles}
        self._limits: dict[_LimitKey, int] = {}
        for reading in (reading for readings in limits.values() for reading in readings):
            if value := reading.limit:
                key = reading.name, reading.metric
                self._limits[key] = min(value, self._limits.get(key, value))
        self._used: defaultdict[_LimitKey, float] = defaultdict(float)

    def failovers(self, chain: str, flows: Sequence[Total]) -> list[Failover]:
        first, *later = self._settings.chains[chain].models
        members = self._settings.members_of(first)
        found = []
        if len(members) > 1:
            each = [self._fail(member, [member], chain, flows) for member in members]
            found.append(max(each, key=lambda failover: (failover.unserved, failover.moved)))
        if later:
            found.append(self._fail(first, members, chain, flows))
        return [failover for failover in found if failover.moved]

    def _fail(
        self, failing: str, down: Collection[str], chain: str, flows: Sequence[Total]
    ) -> Failover:
        self._used.clear()
        for flow in flows:
            if flow.model not in down:
                self._add(flow.model, flow, flow.count)
        # Other chains lose the same models, and may share the backups.
        for flow in flows:
            if flow.model in down and flow.chain != chain and flow.chain in self._targets:
                self._move(flow, down)
        own = [flow for flow in flows if flow.model in down and flow.chain == chain]
        placed = [each for flow in own for each in self._move(flow, down)]
        moved = sum(flow.count for flow in own)
        tightest = {backup: self._tightest(backup, own[0]) for backup, _ in placed}
        return Failover(
            failing,
            moved,
            round(moved - sum(requests for _, requests in placed)),
            tuple(dict.fromkeys(filter(None, tightest.values()))),
            tuple(backup for backup, use in tightest.items() if use is None),
        )

    def _move(self, flow: Total, down: Collection[str]) -> list[tuple[str, float]]:
        """Fill the chain's entries in order, and a pool's members by weight. Say who got what."""
        left, placed = float(flow.count), []
        for entry in self._settings.chain_for(flow.chain).models:
            members = self._settings.members_of(entry)
            members = [each for each in members if each not in self._out and each not in down]
            while members and left > _NEGLIGIBLE:
                weights = {each: self._settings.model_table(each).weight for each in members}
                per_weight = left / sum(weights.values())
                for member, weight in weights.items():
                    requests = min(per_weight * weight, self._room(member, flow))
                    self._add(member, flow, requests)
                    placed.append((member, requests))
                    left -= requests
                members = [each for each in members if self._room(each, flow) > _NEGLIGIBLE]
        return placed

    def _costs(self, model: str, flow: Total) -> dict[_LimitKey, float]:
        """What one such request a minute takes of each known limit of `model`."""
        seconds = self._seconds.get(model) or self._seconds.get(flow.model) or 0.0
        costs: dict[Metric, float] = {
            "rpm": 1,
            "tpm": (flow.input_tokens + flow.output_tokens) / flow.count,
            "max_concurrent": seconds / MINUTE,
        }
        return {
            (name, metric): cost
            for name in (model, ModelName.parse(model).provider)
            for metric, cost in costs.items()
            if cost and (name, metric) in self._limits
        }

    def _room(self, model: str, flow: Total) -> float:
        costs = self._costs(model, flow).items()
        rooms = ((self._limits[key] - self._used[key]) / cost for key, cost in costs)
        return max(0.0, min(rooms, default=math.inf))

    def _add(self, model: str, flow: Total, requests: float) -> None:
        for key, cost in self._costs(model, flow).items():
            self._used[key] += requests * cost

    def _tightest(self, model: str, flow: Total) -> ExpectedUse | None:
        keys = self._costs(model, flow)
        uses = (ExpectedUse(*key, self._used[key], self._limits[key]) for key in keys)
        return max(uses, key=lambda use: use.used / use.limit, default=None)
